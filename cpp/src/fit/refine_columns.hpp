#pragma once

#include <memory>

#include "solve/factorization.hpp"

namespace gramian::detail {

/// Where float64 sums fall short because of a few columns, such as an aliased one and those that
/// make it up, sums only their products again exactly. That is O(n p) work, where the precise route
/// is O(n p^2). Null if the columns are not few; otherwise the result may still fall short.
std::shared_ptr<Moments> refine_columns(Team& team, const Factorization& coarse,
                                        const Source& fitted_rows);

}  // namespace gramian::detail
