#include <cfenv>
#include <cmath>

#include "support/routes.hpp"
#include "support/tour.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

using namespace gramian;
using namespace test;

namespace {

// Standard C++ cannot see flush-to-zero.
#if defined(__x86_64__)
constexpr std::uint64_t flush_bits = 0x8040;
std::uint64_t control_register() { return _mm_getcsr(); }
void set_control_register(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
constexpr std::uint64_t flush_bits = 1 << 24;
std::uint64_t control_register() {
  std::uint64_t bits;
  __asm__ volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
void set_control_register(std::uint64_t bits) { __asm__ volatile("msr fpcr, %0" : : "r"(bits)); }
#else
constexpr std::uint64_t flush_bits = 0;
std::uint64_t control_register() { return 0; }
void set_control_register(std::uint64_t) {}
#endif

auto environment() {
  return std::tuple(control_register(), std::fegetround(), std::fetestexcept(FE_ALL_EXCEPT));
}

/// The pool's threads start under the changed environment, which a new thread inherits.
void check_unaffected_by(const std::function<void()>& change) {
  Sample sample = mixed_sample(27'000), broken = mixed_sample(50);
  for (double& z : sample.columns[mixed::z]) z = std::ldexp(z, -1030);
  for (const auto input : {mixed::y, mixed::offset}) {
    for (double& value : sample.columns[input]) value = std::ldexp(value, -300);
  }
  broken.columns[mixed::x][0] = infinity;
  CHECK(sample.fit({.execution = {1}}).statistics().rank == 9);

  on_each_isa([&] {
    const Doubles expected = tour(sample, {.execution = {1}});
    std::fesetenv(FE_DFL_ENV);
    change();
    const auto before = environment();
    const Doubles results = tour(sample);
    CHECK_THROWS(InfiniteValueError, "", broken.fit());
    check_width(301);
    const auto after = environment();
    std::fesetenv(FE_DFL_ENV);
    CHECK(after == before);
    CHECK(same_bits(results, expected));
  });
}

}  // namespace

TEST(no_flag_is_raised) {
  check_unaffected_by([] {});
}

TEST(no_flag_is_cleared) {
  check_unaffected_by([] { std::feraiseexcept(FE_ALL_EXCEPT); });
}

TEST(the_rounding_mode_does_not_matter) {
  for (const int mode : {FE_UPWARD, FE_TOWARDZERO}) {
    check_unaffected_by([&] { std::fesetround(mode); });
  }
}

TEST(flush_to_zero_does_not_matter) {
  if (flush_bits == 0) skip("no known way to flush to zero");
  check_unaffected_by([] { set_control_register(control_register() | flush_bits); });
}

TEST(nothing_traps) {
  if (feenableexcept(FE_ALL_EXCEPT) == -1) skip("this CPU cannot trap");
  fedisableexcept(FE_ALL_EXCEPT);
  check_unaffected_by([] { feenableexcept(FE_ALL_EXCEPT); });
}
