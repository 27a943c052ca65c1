// A combination of one factor's dummies is also one of another's just if it is constant on each set
// of levels that rows connect. So the two spans share as many dimensions as there are sets.

#include "absorb/overlaps.hpp"

#include "numeric/disjoint_sets.hpp"

namespace gramian::detail {
namespace {

/// For each level of one factor, a number that stands for its connected set.
struct Partition {
  std::span<const std::int32_t> labels;
  Index range;  ///< Of the labels.
};

/// How many sets are left when those of both partitions are joined.
Index joined_sets(std::span<const char> live, Partition a, Partition b) {
  DisjointSets sets(a.range + b.range);
  std::vector<char> seen(a.range + b.range);
  Index count = 0;
  for (std::size_t level = 0; level < live.size(); ++level) {
    if (!live[level]) continue;
    const std::int32_t left = a.labels[level];
    const auto right = static_cast<std::int32_t>(a.range + b.labels[level]);
    count += !std::exchange(seen[left], true) + !std::exchange(seen[right], true);
    count -= sets.join(left, right);
  }
  return count;
}

}  // namespace

void find_overlaps(const std::vector<std::vector<std::int32_t>>& references,
                   Absorption& absorption) {
  const Nodes& nodes = absorption.nodes;
  for (Index f = 0; f < nodes.factors(); ++f) {
    const auto live = std::span(absorption.live).subspan(nodes.starts[f], nodes.levels(f));
    const auto partition_by = [&](Index g) -> Partition {
      const std::span both(references[place_of_pair(std::max(f, g), std::min(f, g))]);
      return {f > g ? both : both.subspan(nodes.levels(g)), nodes.levels(std::max(f, g))};
    };
    for (Index a = 0; a < nodes.factors(); ++a) {
      if (a == f) continue;
      const Index with_a = absorption.overlap(f, a, a) =
          joined_sets(live, partition_by(a), partition_by(a));
      for (Index b = 0; b < a; ++b) {
        if (b == f) continue;
        const Index with_b = absorption.overlap(f, b, b);
        const bool has_one_set = std::min(with_a, with_b) == 1;
        absorption.overlap(f, a, b) =
            with_a + with_b -
            (has_one_set ? 1 : joined_sets(live, partition_by(a), partition_by(b)));
      }
    }
  }
  absorption.count_parameters();
}

}  // namespace gramian::detail
