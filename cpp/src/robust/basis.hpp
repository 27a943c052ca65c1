// Moves p x p matrices between the model's columns and the orthonormal basis of the effects.
#pragma once

#include "solve/factorization.hpp"

namespace gramian::detail {

/// R^-1 without its aliased columns, in packed units. Work is in double-double if `wide`.
class OrthonormalBasis {
 public:
  OrthonormalBasis(Team& team, const Factorization& factorization, bool wide);

  /// R^-T M R^-1, for cross-products M of the summary's columns.
  WideMatrix from_summary(const SymmetricMatrix& cross);

  /// R^-1 C R^-T, with the intercept's shift undone.
  WideMatrix to_coefficients(WideMatrix& of_effects);

  /// R^-1 C, for the shifted columns.
  WideMatrix map_rows(WideMatrix& of_effects);

 private:
  WideMatrix negated_product(WideMatrix& transposed, WideMatrix& right);

  Team& team_;
  const Factorization& factorization_;
  Index rank_;
  WideMatrix inverse_, transposed_, unshifted_transposed_;
};

}  // namespace gramian::detail
