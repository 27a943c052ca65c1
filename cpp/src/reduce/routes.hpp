// The ways to reduce rows. Each fills in the cross-products and the tally of `moments`, under the
// scaling that is already there, and by the method that it names.
#pragma once

#include "pack/pass.hpp"
#include "reduce/moments.hpp"

namespace gramian::detail {

/// For Method::cholesky and Method::precise.
void reduce_by_gram(Team& team, const RowRange& range, Missing missing, Moments& moments);

/// For Method::qr.
void reduce_by_householder(Team& team, const RowRange& range, Missing missing, Moments& moments);

}  // namespace gramian::detail
