#include "parallel/call_scope.hpp"

#include <pthread.h>

namespace gramian::detail {

CallScope::CallScope() noexcept {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  std::fegetenv(&environment_);
  std::fesetenv(FE_DFL_ENV);
}

CallScope::~CallScope() {
  std::fesetenv(&environment_);
  pthread_setcancelstate(cancel_state_, &cancel_state_);
}

}  // namespace gramian::detail
