#include "pack/absorption.hpp"

#include "gramian/errors.hpp"

namespace gramian::detail {

Absorption::Absorption(const Layout& layout)
    : nodes(layout),
      scaling(layout),
      columns(layout.packed()),
      live(nodes.count()),
      effects(nodes.count(), layout.packed()),
      variances(nodes.factors() == 1 ? nodes.count() : 0) {
  for (Index f = 1; f < nodes.factors(); ++f) {
    references.emplace_back(nodes.levels(f) + nodes.levels(0));
  }
}

Index Absorption::live_levels(Index factor) const {
  return std::count(live.begin() + nodes.starts[factor], live.begin() + nodes.starts[factor + 1],
                    1);
}

Index Absorption::parameters() const {
  return std::count(live.begin(), live.end(), 1) - (nodes.factors() - 1);
}

void refuse_effects(const Layout& layout, const char* what) {
  if (!layout.absorbs()) return;
  throw DataError(std::string(what) +
                  " cannot be computed with absorbed fixed effects; if their levels are few, fit "
                  "them as ordinary factors");
}

}  // namespace gramian::detail
