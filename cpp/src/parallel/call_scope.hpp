#pragma once

#include <cfenv>

namespace gramian::detail {

/// Puts the calling thread in the state that the library relies on, and afterwards back as it was.
/// Every public call that computes holds one, usually within its Team.
///
/// Compensated sums are exact only when rounding to nearest with gradual underflow, and missing
/// values are NaNs that must not trap. Cancelling the thread would unwind a stack that the pool's
/// threads are still using, so that waits too.
class CallScope {
 public:
  CallScope() noexcept;
  ~CallScope();
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

 private:
#if defined(__x86_64__)
  unsigned environment_;
#else
  std::fenv_t environment_;
#endif
  int cancel_state_;
};

}  // namespace gramian::detail
