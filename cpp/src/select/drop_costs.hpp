#pragma once

#include <vector>

#include "select/rotated.hpp"

namespace gramian::detail {

/// What dropping one term would do to a model.
struct DropCost {
  double squares = 0;  ///< The rise in RSS.
  Index rank = 0;      ///< The fall in rank.

  /// False where an aliased column could take the term's place, or the shortcut lost its digits.
  /// Then only dropping the term can tell.
  bool reliable = true;
};

/// By term, for all the model's columns from `first` on, from one inverse of their triangle.
std::vector<DropCost> drop_costs(const Kernels& kernels, const Rotated& model, Index first,
                                 Index terms);

}  // namespace gramian::detail
