#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include <thread>

#include "support/reference.hpp"
#include "support/routes.hpp"
#include "support/threads.hpp"
#include "support/tour.hpp"

using namespace gramian;
using namespace test;

namespace {

/// Enough rows for four runs.
Sample long_sample() { return numeric_sample(9000, 30); }

Options on_threads(int threads) { return {.execution = {threads}}; }

/// Would take years.
void fit_for_ever(const std::function<void()>& poll, int threads) {
  const double one = 1;
  fit(Table(Index{1} << 53, {Column::of(&one, 0)}), Design::of_columns(0),
      {.execution = {threads, Isa::automatic, poll}});
}

}  // namespace

TEST(one_thread_starts_none) {
  const auto before = running_threads();
  tour(long_sample(), on_threads(1));
  CHECK(running_threads() == before);
  CHECK(long_sample().fit(on_threads(3)).solver().threads == 3);
  CHECK(running_threads() >= before + 2);
}

TEST(the_thread_count_changes_no_bit) {
  for (const Sample& sample : {long_sample(), mixed_sample(53'000), numeric_sample(400, 130)}) {
    on_each_isa(
        [&] { CHECK(same_bits(tour(sample, on_threads(5)), tour(sample, on_threads(1)))); });
  }
  const Sample sample = long_sample();
  on_each_route([&](Options options) {
    const Doubles shared = sample.fit(options).estimates().t_values;
    options.execution.threads = 1;
    CHECK(same_bits(sample.fit(options).estimates().t_values, shared));
  });
}

TEST(the_thread_count_comes_from_the_argument_and_then_the_environment) {
  setenv("OMP_NUM_THREADS", "7,2", 1);
  CHECK(Execution{2}.resolved().threads == 2 && Execution{}.resolved().threads == 3);
  unsetenv("GRAMIAN_NUM_THREADS");
  CHECK(Execution{}.resolved().threads == 7);
  setenv("GRAMIAN_NUM_THREADS", "many", 1);
  CHECK_THROWS(std::invalid_argument, "'many'", Execution{}.resolved());
  CHECK_THROWS(std::invalid_argument, "negative", Execution{-1}.resolved());
  CHECK(long_sample().fit(on_threads(INT32_MAX)).solver().threads == 4);
}

TEST(many_threads_may_call_at_once_and_share_a_fit) {
  const Sample sample = long_sample();
  const Fit shared = sample.fit(on_threads(1));
  const Doubles expected = tour(shared, sample, {1});
  std::vector<std::thread> callers;
  for (int threads = 1; threads <= 4; ++threads) {
    callers.emplace_back([&, threads] {
      const Fit own = sample.fit(on_threads(threads));
      CHECK(same_bits(tour(threads % 2 ? own : shared, sample, {threads}), expected));
    });
  }
  for (std::thread& caller : callers) caller.join();
}

TEST(a_poll_runs_on_the_caller_may_fit_and_can_abandon_the_work) {
  const Sample sample = long_sample();
  const Reference expected(sample);
  for (const int threads : {1, 3}) {
    const auto poll = [&, caller = std::this_thread::get_id()] {
      CHECK(std::this_thread::get_id() == caller);
      check_fit(sample.fit(), expected);
      throw std::runtime_error("enough");
    };
    CHECK_THROWS(std::runtime_error, "enough", fit_for_ever(poll, threads));
  }
}

TEST(signals_stay_with_the_program) {
  const auto handlers_and_mask = [] {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    std::vector<std::pair<void (*)(int), int>> all;
    for (int signal = 1; signal < 32; ++signal) {
      struct sigaction action = {};
      sigaction(signal, nullptr, &action);
      all.emplace_back(action.sa_handler, sigismember(&mask, signal));
    }
    return all;
  };
  const auto before = handlers_and_mask();
  long_sample().fit();
  CHECK(handlers_and_mask() == before);

  // A pool thread that did not block this signal would take it, and so end the process.
  sigset_t user;
  sigemptyset(&user);
  sigaddset(&user, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &user, nullptr);
  kill(getpid(), SIGUSR1);
  long_sample().fit();
  int received = 0;
  CHECK(sigwait(&user, &received) == 0 && received == SIGUSR1);
}

TEST(cancelling_a_thread_waits_for_the_end_of_its_call) {
  bool returned = false;
  std::thread([&] {
    const auto poll = [] {
      pthread_cancel(pthread_self());
      pthread_testcancel();
      throw std::runtime_error("enough");
    };
    CHECK_THROWS(std::runtime_error, "enough", fit_for_ever(poll, 3));
    int state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    returned = state == PTHREAD_CANCEL_ENABLE;
  }).join();
  CHECK(returned);
}
