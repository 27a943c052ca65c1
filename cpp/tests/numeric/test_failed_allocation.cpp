// Fails each allocation in turn. The sanitizers' runs show that no failure leaks or races.

#include <atomic>
#include <cstdlib>
#include <new>

#include "gramian/gramian.h"
#include "support/routes.hpp"
#include "support/tour.hpp"

using namespace gramian;
using namespace test;

namespace {

/// How many more may succeed. Negative before and after the one that fails.
std::atomic<Index> allowed = -1;

/// Memory that has run out may stay that way.
bool keeps_failing = false;
std::atomic<bool> has_failed = false;

void* allocate(std::size_t bytes, std::size_t alignment) {
  if (allowed-- == 0 || (has_failed && keeps_failing)) {
    has_failed = true;
    throw std::bad_alloc();
  }
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, bytes) != 0) throw std::bad_alloc();
  return memory;
}

/// Calls `attempt` with its first allocation failing, then its second, and so on until it needs no
/// more. After each, `verify` is told whether it threw.
void fail_each_allocation(const std::function<void()>& attempt,
                          const std::function<void(bool threw)>& verify) {
  for (Index successes = 0;; ++successes) {
    const Context context("allocation", successes);
    bool threw = false;
    keeps_failing = successes % 2;
    allowed = successes;
    try {
      attempt();
    } catch (const std::bad_alloc&) {
      threw = true;
    }
    allowed = -1;
    const bool failed = has_failed.exchange(false);
    CHECK(failed == threw);
    verify(threw);
    if (failed) continue;
    CHECK(successes > 0);
    return;
  }
}

void check_recovers(const std::function<Doubles()>& compute) {
  Doubles results;
  fail_each_allocation([&] { results = compute(); }, [](bool) {});
  CHECK(same_bits(results, compute()));
}

}  // namespace

void* operator new(std::size_t bytes) { return allocate(bytes, alignof(std::max_align_t)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, static_cast<std::size_t>(alignment));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }

TEST(a_fit_survives_on_each_route) {
  const Sample sample = mixed_sample(60);
  on_each_route([&](const Options& options) {
    check_recovers([&] { return sample.fit(options).estimates().t_values; });
  });
}

TEST(a_threaded_fit_survives_from_the_start_of_its_pool) {
  Sample sample = numeric_sample(Index{1} << 17, 0);
  check_recovers([&] { return sample.fit().estimates().t_values; });
  CHECK(sample.fit().solver().threads == 3);
}

TEST(every_later_call_survives) {
  const Sample sample = mixed_sample(40);
  check_recovers([&] { return tour(sample); });
}

TEST(an_accumulator_is_left_as_it_was) {
  const Sample sample = mixed_sample(60);
  const Table batch = sample.table();
  Accumulator accumulator(sample.design);
  accumulator.update(batch);
  const State before = state_of(accumulator.summary());
  fail_each_allocation(
      [&] { accumulator.update(batch); },
      [&](bool threw) { CHECK(same_bits(state_of(accumulator.summary()), before) == threw); });
}

TEST(the_c_api_reports_it_and_leaves_its_handles_as_they_were) {
  const double rows[] = {1, 3, 2, 2, 1, 3, 3, 4, 7, 4, 1, 5, 5, 5, 11};
  const auto repeat = [](const std::function<gramian_status()>& call) {
    fail_each_allocation(
        [&] {
          const gramian_status status = call();
          if (status == GRAMIAN_OUT_OF_MEMORY) throw std::bad_alloc();
          CHECK(status == GRAMIAN_OK);
        },
        [](bool threw) {
          CHECK(!threw || gramian_error_message() == std::string("out of memory"));
        });
  };
  gramian_data* data;
  gramian_accumulator* accumulator;
  gramian_fit *direct, *streamed;
  repeat([&] { return gramian_data_create(5, &data); });
  repeat([&] { return gramian_data_add_matrix(data, rows, GRAMIAN_FLOAT64, 2, 3, 1); });
  gramian_data_set(data, GRAMIAN_RESPONSE, rows + 2, GRAMIAN_FLOAT64, 3);
  repeat([&] { return gramian_fit_create(data, nullptr, &direct); });
  repeat([&] { return gramian_accumulator_create(data, nullptr, 0, &accumulator); });
  repeat([&] { return gramian_accumulator_update(accumulator, data); });
  repeat([&] { return gramian_accumulator_fit(accumulator, &streamed); });
  for (gramian_fit* fit : {direct, streamed}) {
    gramian_score score;
    repeat([&] { return gramian_leave_one_out(fit, data, nullptr, &score, nullptr, 0); });
    gramian_statistics statistics;
    gramian_fit_statistics(fit, &statistics);
    CHECK(statistics.coefficients == 3 && statistics.rows_read == 5 && score.rows == 5);
    gramian_fit_destroy(fit);
  }
  gramian_accumulator_destroy(accumulator);
  gramian_data_destroy(data);
}
