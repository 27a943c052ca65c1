#include "parallel/thread_pool.hpp"

#include <pthread.h>
#include <signal.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <new>
#include <system_error>
#include <thread>
#include <vector>

#include "parallel/machine.hpp"

namespace gramian::detail {
namespace {

using namespace std::chrono_literals;

/// Waking a sleeping thread takes about as long as this, so the stages of one fit spin instead.
template <class Ready>
void spin_briefly(Ready ready) {
  const auto deadline = std::chrono::steady_clock::now() + 100us;
  while (!ready() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

/// A new thread inherits its maker's signal mask. One made under this never takes a signal that was
/// meant for the program. Faults stay unblocked, or they would bypass the program's handlers.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP}) {
      sigdelset(&blocked, fault);
    }
    pthread_sigmask(SIG_SETMASK, &blocked, &before_);
  }
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;

 private:
  sigset_t before_;
};

struct Job {
  const std::function<void()>& work;
  int vacancies;
  int callers_cpu = current_cpu();
  std::atomic<int> busy = 0;
};

class Pool {
 public:
  void run(int helpers, const std::function<void()>& work, const std::function<void()>& waiting) {
    Job job{work, helpers};
    std::unique_lock lock(mutex_);
    grow_to(helpers);
    open_jobs_.push_back(&job);
    has_open_jobs_ = true;
    lock.unlock();
    for (int i = 0; i < helpers; ++i) job_posted_.notify_one();

    work();

    lock.lock();
    close(&job);
    lock.unlock();
    const auto finished = [&] { return job.busy == 0; };
    spin_briefly(finished);
    while (!finished()) {
      waiting();
      std::unique_lock waiter(mutex_);
      helper_left_.wait_for(waiter, 20ms, finished);
    }
  }

  /// Later jobs run on their callers alone.
  void shut_down() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    const bool idle = busy_ == 0;
    std::vector<std::thread> threads = std::move(threads_);
    open_jobs_ = std::vector<Job*>();
    has_open_jobs_ = false;
    lock.unlock();
    job_posted_.notify_all();
    // A process that exits while another of its threads is fitting should not wait for that fit.
    for (std::thread& thread : threads) idle ? thread.join() : thread.detach();
  }

 private:
  void grow_to(int count) {
    if (stopping_ || std::ssize(threads_) >= count) return;
    const BlockedSignals blocked;
    try {
      while (std::ssize(threads_) < count) threads_.emplace_back([this] { serve(); });
    } catch (const std::system_error&) {
      // Out of threads. Those we have give the same result.
    }
  }

  void close(Job* job) {
    std::erase(open_jobs_, job);
    has_open_jobs_ = !open_jobs_.empty();
  }

  void serve() {
#ifdef __linux__
    pthread_setname_np(pthread_self(), "gramian");
#endif
    while (true) {
      spin_briefly([&] { return has_open_jobs_.load(); });
      std::unique_lock lock(mutex_);
      job_posted_.wait(lock, [&] { return stopping_ || has_open_jobs_; });
      if (stopping_) return;
      Job* job = open_jobs_.front();
      if (--job->vacancies == 0) close(job);
      ++job->busy;
      ++busy_;
      lock.unlock();
      leave_cpu(job->callers_cpu);
      job->work();
      lock.lock();
      --busy_;
      --job->busy;
      helper_left_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable job_posted_, helper_left_;
  std::vector<Job*> open_jobs_;
  std::atomic<bool> has_open_jobs_ = false;
  std::vector<std::thread> threads_;
  int busy_ = 0;
  bool stopping_ = false;
};

// The pool is never destroyed, since at exit another thread may still be using it. It is not on the
// heap, so that unloading the library leaks nothing.
alignas(Pool) std::byte storage[sizeof(Pool)];
std::atomic<Pool*> started = nullptr;

void start_afresh() { started = new (storage) Pool; }

Pool& pool() {
  // Unlike a function's static, this cannot be left locked by another thread's fork.
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    start_afresh();
    // A child has none of the threads, and one of them may have held the lock.
    pthread_atfork(nullptr, nullptr, start_afresh);
  });
  return *started;
}

/// At exit, and before dlclose unmaps the code that the threads are waiting in.
struct Closer {
  ~Closer() {
    if (Pool* running = started) running->shut_down();
  }
} closer;

}  // namespace

void run_with_helpers(int helpers, const std::function<void()>& work,
                      const std::function<void()>& waiting) {
  if (helpers <= 0) return work();
  pool().run(helpers, work, waiting);
}

}  // namespace gramian::detail
