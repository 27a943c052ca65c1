#include "pack/tally.hpp"

#include "pack/limits.hpp"

namespace gramian::detail {

Tally::Tally(const Layout& layout) : precision(layout.design.inputs.size()) {
  rows.missing_by_input.resize(layout.design.inputs.size());
  level_used.resize(layout.design.inputs.size());
  for (const auto* groups : {&layout.groups, &layout.indicators}) {
    for (const CellGroup& group : *groups) {
      for (const int factor : group.factors) level_used[factor].resize(layout.levels(factor) + 1);
    }
  }
}

Tally Tally::partial(const Layout& layout) {
  if (!layout.groups.empty() || !layout.indicators.empty()) return Tally(layout);
  Tally tally;
  tally.precision.resize(layout.design.inputs.size());
  return tally;
}

void Tally::merge(const Tally& other) {
  rows.read = end_of_rows(rows.read, other.rows.read);
  rows.incomplete += other.rows.incomplete;
  rows.zero_weight += other.rows.zero_weight;
  rows.singletons += other.rows.singletons;
  observations += other.observations;
  log_weights += other.log_weights;
  checksum += other.checksum;
  for (std::size_t input = 0; input < precision.size(); ++input) {
    precision[input] = std::max(precision[input], other.precision[input]);
  }
  for (std::size_t input = 0; input < other.rows.missing_by_input.size(); ++input) {
    rows.missing_by_input[input] += other.rows.missing_by_input[input];
  }
  for (std::size_t input = 0; input < other.level_used.size(); ++input) {
    for (std::size_t level = 0; level < level_used[input].size(); ++level) {
      level_used[input][level] |= other.level_used[input][level];
    }
  }
}

}  // namespace gramian::detail
