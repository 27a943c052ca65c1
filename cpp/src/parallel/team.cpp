#include "parallel/team.hpp"

#include <stdexcept>

#include "kernels/dispatch.hpp"
#include "parallel/machine.hpp"
#include "parallel/thread_pool.hpp"

namespace gramian {

namespace {

/// With `threads` still 0 if it is to be the number of CPUs.
Execution as_requested(const Execution& given) {
  if (given.threads < 0) throw std::invalid_argument("the number of threads cannot be negative");
  return {given.threads ? given.threads : detail::requested_thread_count(),
          detail::choose_isa(given.isa), given.poll};
}

}  // namespace

Execution Execution::resolved() const {
  Execution execution = as_requested(*this);
  if (execution.threads == 0) execution.threads = detail::available_cpus();
  return execution;
}

namespace detail {

Team::Team(const Execution& execution)
    : execution_(as_requested(execution)),
      kernels_(kernels_for(execution_.isa)),
      threads_(execution_.threads) {
  if (execution_.poll) last_poll_ = std::chrono::steady_clock::now();
}

int Team::threads() const {
  if (threads_ == 0) threads_ = available_cpus();
  return threads_;
}

void Team::poll() noexcept {
  if (!execution_.poll || abandoned_ || std::this_thread::get_id() != caller_) return;
  if (std::chrono::steady_clock::now() - last_poll_ < std::chrono::milliseconds(50)) return;
  try {
    execution_.poll();
  } catch (...) {
    interruption_ = std::current_exception();
    abandoned_ = true;
  }
  last_poll_ = std::chrono::steady_clock::now();
}

void Team::checkpoint() {
  poll();
  if (abandoned_) std::rethrow_exception(interruption_);
}

void Team::share(Index tasks, int threads, const std::function<void(const NextTask&)>& work) {
  std::atomic<Index> untaken = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  Index failed_task = 0;
  failed_ = false;

  const auto take_tasks = [&] {
    Index task = 0;
    try {
      work([&]() -> std::optional<Index> {
        checkpoint();
        if (failed_ || (task = untaken++) >= tasks) return std::nullopt;
        return task;
      });
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (!failure || task < failed_task) {
        failure = std::current_exception();
        failed_task = task;
      }
      failed_ = true;
    }
  };
  run_with_helpers(threads - 1, take_tasks, [&] { poll(); });
  if (abandoned_) std::rethrow_exception(interruption_);
  if (failure) std::rethrow_exception(failure);
}

void Team::for_each(Index tasks, bool worthwhile, const std::function<void(Index)>& work) {
  if (!worthwhile || threads_for(tasks) <= 1) {
    for (Index task = 0; task < tasks; ++task) {
      checkpoint();
      work(task);
    }
    return;
  }
  share(tasks, threads_for(tasks), [&](const NextTask& next) {
    while (const std::optional<Index> task = next()) work(*task);
  });
}

}  // namespace detail
}  // namespace gramian
