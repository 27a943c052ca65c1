// The inverse of D'WD, for the dummies D of the fixed effects, in packed units.
//
// Call the levels of the largest factor groups, and the other factors' levels unknowns. A row in
// group g, whose dummies for the unknowns are e, has
//
//   d'(D'WD)^- d = 1 / W_g + (e - m_g)' S^- (e - m_g)
//
// where W_g is the group's weight, m_g its weighted mean of e, and S the Schur complement of
// absorb/links.hpp. Only S^- is dense. Any generalised inverse gives the same for a row whose
// effects are determined; this one is zero for each unknown that earlier ones make redundant.
#pragma once

#include "pack/packer.hpp"
#include "solve/factorization.hpp"

namespace gramian::detail {

class EffectInverse {
 public:
  /// Makes it on first use. Throws DataError if the effects have no leverage: see effects.hpp.
  static std::shared_ptr<const EffectInverse> of(Team& team, const Absorption& absorption);

  /// One of a group's unknowns.
  struct Share {
    std::int32_t unknown;
    double mean;    ///< Its entry of m_g,
    double solved;  ///< and of S^- m_g.
  };

  Index groups() const { return std::ssize(inverse_weights_); }
  Index unknowns() const { return unknowns_; }
  Index group_factor() const { return group_factor_; }
  double inverse_weight(Index group) const { return inverse_weights_[group]; }

  std::span<const Share> shares(Index group) const {
    if (unknowns_ == 0) return {};
    return {shares_.data() + starts_[group], shares_.data() + starts_[group + 1]};
  }

  /// The unknown of another factor's level; negative if it has no fitted rows.
  std::int32_t unknown_of(Index factor, std::int32_t level) const { return places_[factor][level]; }

  /// The rows of a matrix L' with L L' = S^-. Row k has `root_depth(k)` entries.
  Index rank() const { return std::ssize(kept_); }
  const double* root(Index k) const { return root_[kept_[k]] + place_of(0); }
  Index root_depth(Index k) const { return kept_[k] + 1; }

  /// Of the leverages.
  double error() const { return error_; }

  /// d'(D'WD)^- d, for a row of a block.
  double variance(const Block& block, Index row) const;

  /// (D'WD)^- d, for any d. Both are by node.
  std::vector<double> solve(const Nodes& nodes, std::span<const double> d) const;

  /// The effects that one row's indicator has, were its weight 1.
  class Pull {
   public:
    Pull(const EffectInverse& inverse, std::span<const std::int32_t> levels);

    /// Their sum over the levels of a block's row.
    double at(const Block& block, Index row) const;

   private:
    const EffectInverse& inverse_;
    Index group_;
    std::vector<double> of_unknowns_, of_groups_;
  };

  auto fields() {
    return std::tie(group_factor_, unknowns_, inverse_weights_, places_, starts_, shares_, centres_,
                    kept_, inverse_, root_, error_);
  }

 private:
  void eliminate_groups(Team& team, const Absorption& absorption, const Links& links,
                        Moments& schur, std::vector<double>& weights);
  void invert(Team& team, const std::shared_ptr<Moments>& schur, std::span<const double> weights);
  void number_unknowns(const Absorption& absorption, const Links& links);
  double solved_mean(Index group, Index unknown) const;

  const double* inverse_row(Index unknown) const {
    return inverse_[place_of(unknown)] + place_of(0);
  }

  Index group_factor_ = 0, unknowns_ = 0;
  std::vector<double> inverse_weights_;
  std::vector<std::vector<std::int32_t>> places_;
  std::vector<Index> starts_, kept_;
  std::vector<Share> shares_;
  std::vector<double> centres_;  ///< m_g' S^- m_g
  Matrix inverse_, root_;
  double error_ = 0;
};

}  // namespace gramian::detail
