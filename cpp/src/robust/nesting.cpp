#include "robust/nesting.hpp"

namespace gramian::detail {

void Nesting::merge(const Nesting& other) {
  if (!other.holds()) homes.clear();
  for (std::size_t level = 0; level < homes.size(); ++level) {
    const std::uint32_t home = other.homes[level];
    if (homes[level] == 0) homes[level] = home;
    if (home != 0 && home != homes[level]) return homes.clear();
  }
}

void NestingFinder::add(const Block& block, const std::int32_t* levels,
                        const std::int32_t* clusters) {
  if (!holds_) return;
  for (Index i = 0; i < block.rows; ++i) {
    if (block.keep[i] == 0) continue;
    const std::uint32_t cluster = static_cast<std::uint32_t>(clusters[i]) + 1;
    std::atomic<std::uint32_t>& home = homes_[levels[i]];
    std::uint32_t seen = home.load(std::memory_order_relaxed);
    if (seen == 0 && home.compare_exchange_strong(seen, cluster)) continue;
    if (seen == cluster) continue;
    holds_ = false;
    return;
  }
}

Nesting NestingFinder::result() const {
  return holds_ ? Nesting{{homes_.begin(), homes_.end()}} : Nesting();
}

}  // namespace gramian::detail
