// The one rule by which every solver judges rank: see "Rank" in gramian/fit.hpp.
//
// Storage moves each column by a share of its norm, and a solver adds those shares up along the
// column's regression on the kept ones. That settles nearly every column. For the rest it asks for
// a second opinion, which goes input by input and takes their values into account.
#pragma once

#include <span>
#include <vector>

#include "pack/digits.hpp"
#include "solve/coding.hpp"

namespace gramian::detail {

// With more of its norm left than this, only storage can make a column aliased. It is ten times
// R's tolerance, which covers float32 and seven digits.
constexpr double doubtful_share = 1e-6;

/// One column of a regression.
struct Contribution {
  Index column;
  double size;     ///< Its coefficient's magnitude times its uncentred norm.
  double typical;  ///< Its root mean square, in the caller's units.
};

class RankRule {
 public:
  /// `digits` is from `sample_digits`, or is empty if the values have not been looked at.
  RankRule(const Moments& moments, const ColumnMap& map, std::span<const Digits> digits);

  /// The share of column j's norm by which storing its values may have moved it.
  double storage_share(Index j) const;

  /// Whether any input is coarser than float64. If none is, `revised` changes nothing.
  bool has_coarse_inputs() const { return has_coarse_inputs_; }

  /// The most that the values can add to column j's rounding, whatever the relation.
  Rounding most_rounding(Index j) const;

  /// Whether a column with this much `left` of its `norm` needs the second opinion.
  static bool is_doubtful(double left, double norm, double stored) {
    return left <= stored || left < doubtful_share * norm;
  }

  /// The residual norm that rounding can explain, where the storage shares add up to `stored`.
  /// `relation` ends with the regressed column itself.
  double revised(double stored, double left, std::span<const Contribution> relation) const;

 private:
  std::span<const int> inputs_of(Index j) const;

  /// The stored columns that an input's values come from.
  std::span<const int> sources_of(const int& input) const;

  /// A fixed number of places bounds the error of a plain column, but not that of a product.
  bool is_plain(Index j) const;

  /// What an input's type adds to float64's share.
  double narrowing(int input) const;

  const Moments& moments_;
  const ColumnMap& map_;
  std::span<const Digits> digits_;
  std::vector<Rounding> roundings_;  ///< By input, as the values show.
  bool has_coarse_inputs_ = false;
};

}  // namespace gramian::detail
