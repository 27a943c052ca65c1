#pragma once

#include <filesystem>
#include <iterator>

namespace test {

/// Of this process. A sanitizer or an emulator may have some of its own, so compare two counts.
inline auto running_threads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

}  // namespace test
