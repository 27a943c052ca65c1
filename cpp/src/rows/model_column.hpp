#pragma once

#include "pack/packer.hpp"
#include "solve/factorization.hpp"

namespace gramian::detail {

/// Calls use(value), where value(i) is row i of the block in the model's column j, or past the
/// predictors in a response.
template <class Use>
void with_model_column(const Factorization& factorization, const Block& block, Index j, Use use) {
  const Layout& layout = *factorization.moments->layout;
  const Index lead = factorization.map.lead(j);
  const double* values = block.column(layout.packed_column(lead));
  if (lead < layout.dense && factorization.map[j].size() > 1) {
    // A contrast of indicators that fixed effects made dense.
    return use([&](Index i) {
      double value = 0;
      for (const auto [column, sign] : factorization.map[j])
        value += sign * block.column(column)[i];
      return value;
    });
  }
  if (lead < layout.dense) return use([&](Index i) { return values[i]; });
  const Index g = layout.group_of(lead), first = layout.groups[g].first;
  use([&](Index i) {
    for (const auto [column, sign] : factorization.map[j]) {
      if (column == first + block.cells[g][i]) return sign * values[i];
    }
    return 0.0;
  });
}

}  // namespace gramian::detail
