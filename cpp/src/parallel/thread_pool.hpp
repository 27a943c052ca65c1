#pragma once

#include <functional>

namespace gramian::detail {

/// Runs `work` on this thread, and on up to `helpers` pooled threads if they come free before this
/// thread has finished it. So calls may be concurrent or nested, and none waits for another.
///
/// `waiting` is called now and then while only helpers are still busy. Neither may throw.
void run_with_helpers(int helpers, const std::function<void()>& work,
                      const std::function<void()>& waiting);

}  // namespace gramian::detail
