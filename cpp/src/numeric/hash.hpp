#pragma once

#include <cstdint>

namespace gramian::detail {

/// 64 well-mixed bits for each number: a step of SplitMix64.
inline std::uint64_t mixed(std::uint64_t number) {
  std::uint64_t bits = (number + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// A fixed draw from [0, 1) for each number.
inline double unit_interval(std::uint64_t number) {
  return static_cast<double>(mixed(number) >> 11) * 0x1p-53;
}

}  // namespace gramian::detail
