#include "parallel/call_scope.hpp"

#include <pthread.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace gramian::detail {
namespace {

#if defined(__x86_64__)
// Nothing here uses the x87 unit, whose state takes fegetenv and fesetenv 100 ns to exchange.
constexpr unsigned default_control = 0x1f80, exception_flags = 0x3f;

void enter_default_environment(unsigned& before) {
  before = _mm_getcsr();
  if ((before & ~exception_flags) != default_control) _mm_setcsr(default_control);
}

void restore_environment(unsigned before) {
  if (_mm_getcsr() != before) _mm_setcsr(before);
}
#else
void enter_default_environment(std::fenv_t& before) {
  std::fegetenv(&before);
  std::fesetenv(FE_DFL_ENV);
}

void restore_environment(const std::fenv_t& before) { std::fesetenv(&before); }
#endif

}  // namespace

CallScope::CallScope() noexcept {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  enter_default_environment(environment_);
}

CallScope::~CallScope() {
  restore_environment(environment_);
  pthread_setcancelstate(cancel_state_, &cancel_state_);
}

}  // namespace gramian::detail
