#include "pack/absorption.hpp"

#include <numeric>

namespace gramian::detail {

Absorption::Absorption(const Layout& layout)
    : nodes(layout),
      scaling(layout),
      columns(layout.packed()),
      live(nodes.count()),
      effects(nodes.count(), layout.packed()),
      variances(nodes.factors() == 1 ? nodes.count() : 0),
      overlaps(nodes.factors() * nodes.factors() * nodes.factors(), 1) {
  for (Index f = 1; f < nodes.factors(); ++f) {
    references.emplace_back(nodes.levels(f) + nodes.levels(0));
  }
}

Absorption Absorption::of_columns(const Layout& layout, std::span<const Index> origins) const {
  Absorption part(layout);
  part.scaling.weight_scale = scaling.weight_scale;
  for (Index j = 0; j < layout.packed(); ++j) {
    part.scaling.scale[j] = scaling.scale[origins[j]];
    part.columns[j] = columns[origins[j]];
  }
  for (Index node = 0; node < nodes.count(); ++node) {
    for (Index j = 0; j < layout.packed(); ++j) part.effects(node, j) = effects(node, origins[j]);
  }
  part.live = live;
  part.references = references;
  part.variances = variances;
  part.inverse = inverse;
  part.overlaps = overlaps;
  part.parameters = parameters;
  part.iterations = iterations;
  return part;
}

Index Absorption::live_levels(Index factor) const {
  return std::count(live.begin() + nodes.starts[factor], live.begin() + nodes.starts[factor + 1],
                    1);
}

Index Absorption::inverted_levels() const {
  Index most = 0;
  for (Index f = 0; f < nodes.factors(); ++f) most = std::max(most, live_levels(f));
  return std::ranges::count(live, 1) - most;
}

bool Absorption::has_leverage() const {
  const std::lock_guard lock(inverse->mutex);
  return nodes.factors() == 1 || inverse->links || inverse->made;
}

std::vector<Index> Absorption::all_factors() const {
  std::vector<Index> factors(nodes.factors());
  std::iota(factors.begin(), factors.end(), 0);
  return factors;
}

std::vector<Index> Absorption::essential(std::vector<Index> factors) const {
  std::vector<Index> levels(nodes.factors()), finest;
  for (const Index f : factors) levels[f] = live_levels(f);
  std::ranges::sort(factors, {}, [&](Index f) { return std::pair(-levels[f], f); });
  for (const Index f : factors) {
    const auto spans = [&](Index finer) { return overlap(f, finer, finer) == levels[f]; };
    if (std::ranges::none_of(finest, spans)) finest.push_back(f);
  }
  return finest;
}

// Each factor adds its levels, less what it shares with the best two of those before it. Every
// order gives a bound, so each factor is tried first, and is followed by whichever shares most.
Index Absorption::rank_of(std::vector<Index> factors) const {
  factors = essential(std::move(factors));
  Index most_shared = 0;
  for (std::size_t first = 0; first < factors.size(); ++first) {
    std::vector<Index> order = factors, shares(nodes.factors());
    std::rotate(order.begin(), order.begin() + first, order.begin() + first + 1);
    Index shared = 0;
    for (auto next = order.begin() + 1; next != order.end(); ++next) {
      for (const Index f : std::span(next, order.end())) {
        for (const Index a : std::span(order.begin(), next)) {
          shares[f] = std::max(shares[f], overlap(f, a, next[-1]));
        }
      }
      const auto best =
          std::ranges::max_element(next, order.end(), {}, [&](Index f) { return shares[f]; });
      std::rotate(next, best, best + 1);
      shared += shares[*next];
    }
    most_shared = std::max(most_shared, shared);
  }
  Index levels = 0;
  for (const Index f : factors) levels += live_levels(f);
  return levels - most_shared;
}

}  // namespace gramian::detail
