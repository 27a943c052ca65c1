#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "gramian/options.hpp"
#include "kernels/kernels.hpp"
#include "parallel/call_scope.hpp"

namespace gramian::detail {

/// The threads and kernels of one call into the library. It lives on the calling thread's stack.
class Team {
 public:
  explicit Team(const Execution& execution);

  const Kernels& kernels() const { return kernels_; }
  Isa isa() const { return execution_.isa; }

  /// Counting the CPUs is a system call, which a small fit never needs.
  int threads() const;
  int threads_for(Index tasks) const {
    return static_cast<int>(tasks <= 1 ? tasks : std::min<Index>(threads(), tasks));
  }
  void limit_threads(int most) { threads_ = std::min(threads(), most); }

  /// Polls the caller if it is time to, and throws if the work has been abandoned.
  void checkpoint();

  /// Calls work(task) for each task, in parallel if that is `worthwhile`.
  void for_each(Index tasks, bool worthwhile, const std::function<void(Index)>& work);

  /// Each thread calls make_worker() once, and its worker(task) for the tasks that it takes. The
  /// results go to `merge` in the order of their tasks, whichever thread made them and when. At
  /// most `backlog` results per thread wait for their turn.
  template <class MakeWorker, class Merge>
  void reduce_in_order(Index tasks, Index backlog, MakeWorker make_worker, Merge merge);

 private:
  /// Gives a thread its next task, or nothing once they are all taken or one has failed.
  using NextTask = std::function<std::optional<Index>()>;

  /// Of the exceptions that tasks throw, rethrows that of the first task.
  void share(Index tasks, int threads, const std::function<void(const NextTask&)>& work);
  void poll() noexcept;

  CallScope scope_;
  Execution execution_;
  const Kernels& kernels_;
  mutable std::atomic<int> threads_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point last_poll_;
  std::atomic<bool> failed_ = false, abandoned_ = false;
  std::exception_ptr interruption_;
};

template <class MakeWorker, class Merge>
void Team::reduce_in_order(Index tasks, Index backlog, MakeWorker make_worker, Merge merge) {
  if (threads_for(tasks) == 1) {
    auto worker = make_worker();
    for (Index task = 0; task < tasks; ++task) {
      checkpoint();
      merge(worker(task));
    }
    return;
  }
  std::mutex mutex;
  std::condition_variable progress;
  std::map<Index, decltype(make_worker()(0))> waiting;
  Index merged = 0;

  share(tasks, threads_for(tasks), [&](const NextTask& next) {
    std::optional<Index> task = next();
    if (!task) return;
    auto worker = make_worker();
    for (; task; task = next()) {
      std::unique_lock lock(mutex);
      const auto has_room = [&] { return *task < merged + backlog * threads(); };
      while (!progress.wait_for(lock, std::chrono::milliseconds(20), has_room)) {
        if (failed_) return;
        lock.unlock();
        checkpoint();
        lock.lock();
      }
      lock.unlock();
      auto result = worker(*task);
      lock.lock();
      waiting.emplace(*task, std::move(result));
      // Only one thread can take out the next result, so only one merges at a time.
      while (auto node = waiting.extract(merged)) {
        lock.unlock();
        merge(std::move(node.mapped()));
        node = {};
        lock.lock();
        ++merged;
        progress.notify_all();
      }
    }
  });
}

}  // namespace gramian::detail
