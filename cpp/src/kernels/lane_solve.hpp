// Solves a summary in each lane by Beaton's sweep, with the rank rule of solve/rank_rule.hpp.
//
// Once some columns are swept, their block holds minus the inverse of their cross-products, and
// each other column holds its coefficients on them and its residual sum of squares. Means and
// centred cross-products are what sweeping the intercept would leave.
#pragma once

#include "kernels/lane_summaries.hpp"

namespace gramian::detail {
namespace {

// A new row may break an alias's relation by this many times what rounding does to a typical row.
constexpr double constraint_margin = 16;

class LaneSolver {
 public:
  LaneSolver(const double* summary, const LaneRules& rules, double* results, double* scratch)
      : summary_(summary, rules.variables),
        rules_(rules),
        first_(rules.intercept),
        p_(first_ + rules.variables - 1),
        out_(reinterpret_cast<Vec*>(results)),
        matrix_(reinterpret_cast<Wide*>(scratch)),
        pivot_row_(matrix_ + (p_ + 1) * (p_ + 2) / 2),
        facts_(reinterpret_cast<Facts*>(pivot_row_ + p_ + 1)) {}

  GRAMIAN_INLINE void run() {
    lay_out();
    for (Index j = first_; j < p_; ++j) sweep(j);
    report();
  }

 private:
  struct Facts {
    Vec unit, norm, spread, rounding, noise;
    Flags kept;
  };

  /// Of a column's regression on those that are swept: see Projection.
  struct Remainder {
    Vec squares, rounding, noise;
  };

  /// For i <= j.
  GRAMIAN_INLINE Wide& at(Index i, Index j) { return matrix_[j * (j + 1) / 2 + i]; }
  GRAMIAN_INLINE Vec* constraints() { return out_ + estimates_slot + 2 * p_; }
  GRAMIAN_INLINE Vec* undetermined() { return out_ + estimates_slot + 3 * p_; }

  GRAMIAN_INLINE void lay_out() {
    const Wide weight = summary_.weight(), *means = summary_.means(), *cross = summary_.cross();
    const Flags has_rows = weight.high > 0;
    if (first_) {
      at(0, 0) = -reciprocal(weight, has_rows);
      facts_[0] = {broadcast(1), root(weight.high), Vec{}, Vec{}, Vec{}, has_rows};
    }
    for (Index i = first_; i <= p_; ++i) {
      const Wide mean = means[i - first_], sum = mean * weight;
      const Vec centred = cross->high;
      if (first_) at(0, i) = mean;
      for (Index j = i; j <= p_; ++j) {
        at(i, j) = first_ ? *cross++ : *cross++ + sum * means[j - first_];
      }
      const Vec norm = root(mul_add(sum.high, mean.high, centred)), spread = at(i, i).high;
      // The means are good to sum_error of the norm, and each deviation from them inherits that.
      const Vec noise = root(rules_.sum_error * norm * root(spread));
      facts_[i] = {summary_.units()[i - first_], norm,  spread,
                   rules_.roundings[i] * norm,   noise, Flags{}};
    }
    for (Index k = 0; k < p_; ++k) constraints()[k] = undetermined()[k] = Vec{};
    rank_ = first_ ? count_of(has_rows) : Vec{};
  }

  GRAMIAN_INLINE Remainder remainder_of(Index j) {
    const Flags saturated = rank_ == summary_.slots[rows_slot];
    Remainder left{saturated ? Vec{} : larger(at(j, j).high, Vec{}), facts_[j].rounding,
                   facts_[j].noise};
    for (Index k = first_; k < j; ++k) {
      const Vec share = magnitude(at(k, j).high);
      left.rounding = mul_add(share, facts_[k].rounding, left.rounding);
      left.noise = mul_add(share, facts_[k].noise, left.noise);
    }
    return left;
  }

  GRAMIAN_INLINE static Flags exceeds(Vec squares, Vec norm) { return squares > norm * norm; }

  /// Where the column is aliased, its row becomes zero and nothing else changes.
  GRAMIAN_INLINE void sweep(Index j) {
    Remainder left = remainder_of(j);
    if (rules_.revised) {
      const Vec doubtful = larger(left.rounding, rules_.doubtful_share * facts_[j].norm);
      const Flags in_doubt = exceeds(left.squares, left.noise) & ~exceeds(left.squares, doubtful);
      if (any(in_doubt)) left.rounding = revised_rounding(j, left, in_doubt);
    }
    const Flags kept = facts_[j].kept = exceeds(left.squares, larger(left.rounding, left.noise));
    if (any(~kept)) {
      constrain(j, left.rounding);
      if (rules_.in_pooled_fit[j]) mark_undetermined(j, larger(left.rounding, left.noise));
    }
    rank_ += count_of(kept);
    nearly_aliased_ |= kept & (left.squares < rules_.nearly_aliased_share * facts_[j].spread);

    const Wide inverse = reciprocal(at(j, j), kept);
    for (Index k = 0; k <= p_; ++k) pivot_row_[k] = k < j ? at(k, j) : at(j, k);
    for (Index k = 0; k <= p_; ++k) {
      if (k == j) continue;
      const Wide multiplier = pivot_row_[k] * inverse;
      Wide* column = &at(0, k);
      for (Index i = 0; i <= k; ++i) {
        if (i != j) column[i] = column[i] - pivot_row_[i] * multiplier;
      }
      (k < j ? at(k, j) : at(j, k)) = multiplier;
    }
    at(j, j) = -inverse;
    explained_ = mul_add(at(j, p_).high, pivot_row_[p_].high, explained_);
  }

  Vec revised_rounding(Index j, Remainder left, Flags in_doubt) {
    const Vec root_weight = root(summary_.weight().high);
    Vec most = left.rounding;
    for (Index k = first_; k <= j; ++k) {
      const Vec own = larger(rules_.most_roundings[2 * k] * facts_[k].norm,
                             rules_.most_roundings[2 * k + 1] * root_weight * per(facts_[k].unit));
      most += k < j ? magnitude(at(k, j).high) * own : own;
    }
    // A timestamp is in doubt in every window, but seldom within reach of any rounding.
    in_doubt &= ~exceeds(left.squares, most);
    if (!any(in_doubt)) return left.rounding;

    const Vec per_row = 1 / root_weight, norms = root(left.squares);
    // The pivot's row is free until the sweep.
    for (Index k = 0; k <= j; ++k) {
      const Vec coefficient = k < j ? magnitude(at(k, j).high) : broadcast(1);
      pivot_row_[k] = {coefficient * facts_[k].norm, facts_[k].norm * per_row * facts_[k].unit};
    }
    for (Index lane = 0; lane < lanes; ++lane) {
      if (!in_doubt[lane]) continue;
      left.rounding[lane] = rules_.revised(rules_.rule, left.rounding[lane], norms[lane], j,
                                           reinterpret_cast<double*>(pivot_row_) + lane, lanes);
    }
    return left.rounding;
  }

  /// Where column j is aliased, the coefficient of a column that it needs takes up some of its own.
  void mark_undetermined(Index j, Vec tolerance) {
    for (Index k = 0; k < j; ++k) {
      const Flags needed = magnitude(at(k, j).high) > tolerance * root(magnitude(at(k, k).high));
      undetermined()[k] = larger(undetermined()[k], count_of(needed & ~facts_[j].kept));
    }
  }

  /// One vector stands for the relations of all the aliases. Their irrational multipliers keep a
  /// departure from one from cancelling that from another.
  void constrain(Index j, Vec rounding) {
    const Vec tolerance = constraint_margin * rounding / root(summary_.weight().high);
    const Vec divisor = __builtin_sqrt(double(j) + 0.6180339887498949) *
                        (tolerance > 0 ? tolerance : broadcast(0x1p-64));
    const Vec multiplier = facts_[j].kept ? Vec{} : 1 / divisor;
    for (Index k = 0; k < j; ++k) {
      constraints()[k] -= multiplier * at(k, j).high * per(facts_[k].unit);
    }
    constraints()[j] = multiplier * per(facts_[j].unit);
  }

  GRAMIAN_INLINE static Vec exponent_of(Vec unit) {
    return Vec((Bits(unit) >> 52) | Bits(broadcast(0x1p52))) - (0x1p52 + 1023);
  }

  GRAMIAN_INLINE void report() {
    const Remainder left = remainder_of(p_);
    const Facts& response = facts_[p_];
    // As in Solution, an exact fit is cleared of our own noise.
    const Flags exact = ~exceeds(left.squares, left.noise);
    const Vec rss = exact ? Vec{} : left.squares;
    const Vec negligible = exact ? left.noise * rules_.negligible_share : Vec{};
    const Vec residual_df = summary_.slots[observations_slot] - rank_;
    const Vec variance = residual_df > 0 ? rss / residual_df : broadcast(not_a_number);

    Wide at_means = summary_.means()[p_ - first_];
    for (Index k = 0; k < p_; ++k) {
      Vec coefficient = at(k, p_).high + at(k, p_).low;
      coefficient = magnitude(coefficient) * facts_[k].norm > negligible ? coefficient : Vec{};
      if (first_) {
        at_means = at_means - (k ? Wide{coefficient} * summary_.means()[k - 1] : Wide{coefficient});
      }
      // The ratio of the units may overflow where the results do not, so it is applied by halves.
      const Vec half =
          Vec((Bits(response.unit) >> 1) - (Bits(facts_[k].unit) >> 1) + Bits(broadcast(1)));
      const Vec error = root(variance * magnitude(at(k, k).high)), absent = broadcast(not_a_number);
      out_[estimates_slot + k] = facts_[k].kept ? coefficient * half * half : absent;
      out_[estimates_slot + p_ + k] = facts_[k].kept ? error * half * half : absent;
    }
    out_[rss_slot] = rss;
    out_[explained_slot] = explained_;
    out_[total_slot] = response.spread;
    out_[correction_slot] = first_ ? at_means.high * response.unit : Vec{};
    out_[rank_slot] = rank_;
    out_[root_exponent_slot] =
        exponent_of(response.unit) + exponent_of(summary_.slots[weight_unit_slot]) / 2;
    out_[rmse_slot] = root(rss / summary_.weight().high) * response.unit;
    out_[perfect_slot] = count_of(exact | ~exceeds(left.squares, left.rounding));
    out_[nearly_aliased_slot] = count_of(nearly_aliased_);
  }

  LaneSummary summary_;
  const LaneRules& rules_;
  Index first_, p_;  ///< The first column that is not the intercept, and the response's.
  Vec* out_;
  Wide *matrix_, *pivot_row_;
  Facts* facts_;
  Vec rank_{}, explained_{};
  Flags nearly_aliased_{};
};

void solve_lanes(const double* summary, const LaneRules& rules, double* results, double* scratch) {
  LaneSolver(summary, rules, results, scratch).run();
}

}  // namespace
}  // namespace gramian::detail
