#include "solve/elimination.hpp"

#include <algorithm>
#include <cmath>

namespace gramian::detail {
namespace {

// Rows take the earlier rows' updates a strip at a time, in patches that threads share out. Both
// sizes are multiples of every kernel set's tile.
constexpr Index strip_rows = 24, patch_columns = 48;

// Multiplications that are worth waking the other threads for.
constexpr Index least_parallel_work = Index{1} << 18;

class Eliminator {
 public:
  Eliminator(Team& team, NormalEquations& equations)
      : team_(team),
        equations_(equations),
        size_(std::ssize(equations.columns)),
        left_(equations.gram),
        padded_places_(round_up(place_of(equations.predictors), max_lanes)),
        right_(WideMatrix::unfilled(size_, padded_places_, left_.wide())),
        roundings_(padded_places_),
        noises_(padded_places_) {
    result_.inverse_squares.resize(padded_places_);
    for_each_strip(team, size_, [&](Index top, Index bottom) {
      right_.clear(top, bottom);
      for (Index j = top; j < bottom; ++j) {
        right_.high[j][0] = equations.intercept && j == 0 ? 1 : -equations.columns[j].shift;
        if (j < equations.predictors) right_.high[j][place_of(j)] = 1;
      }
    });
  }

  Triangle run() {
    for (Index top = 0; top < size_; top += strip_rows) {
      const Index bottom = std::min(top + strip_rows, size_);
      update_strip(top, bottom);
      for (Index j = top; j < bottom; ++j) {
        update_left(j, 1, top, j / max_lanes * max_lanes, end_of_row(j));
        update_right(j, 1, top, 0, place_of(depth()));
        pivot(j);
      }
    }
    result_.inverse_squares.resize(place_of(equations_.predictors));
    result_.upper = of_predictors(std::move(left_.high));
    result_.inverse = of_predictors(std::move(right_.high));
    return std::move(result_);
  }

 private:
  /// Many responses' rows would take far more room than all that is needed of them.
  Matrix of_predictors(Matrix whole) const {
    if (size_ - equations_.predictors <= max_lanes) return whole;
    Matrix part = Matrix::unfilled(equations_.predictors, whole.stride());
    std::copy(whole[0], whole[equations_.predictors], part[0]);
    return part;
  }

  /// Rows from here on are zero, or not yet settled.
  Index depth() const { return result_.kept.empty() ? 0 : result_.kept.back() + 1; }

  /// A response's products with the later responses are never needed.
  Index end_of_row(Index j) const { return j < equations_.predictors ? size_ : j + 1; }

  /// Applies settled rows from `first` on to columns [begin, end) of `rows` rows from `top`.
  void update(WideMatrix& side, Index top, Index rows, Index first, Index begin, Index end) {
    if (first >= depth()) return;
    team_.kernels().subtract_product(side.at(top, begin), left_.at(first, top),
                                     side.at(first, begin), rows, round_up(end - begin, max_lanes),
                                     depth() - first);
  }

  void update_left(Index top, Index rows, Index first, Index begin, Index end) {
    update(left_, top, rows, first, begin, end);
  }

  void update_right(Index top, Index rows, Index first, Index begin, Index end) {
    // Row k has nothing beyond its own place.
    update(right_, top, rows, std::max(first, begin - 1), begin, end);
  }

  void update_strip(Index top, Index bottom) {
    if (depth() == 0) return;
    const Index rows = bottom - top, places = place_of(depth());
    const Index end = std::max(end_of_row(top), bottom);
    const Index left_patches = ceil_div(end - top, patch_columns);
    const Index work = rows * depth() * (end - top + places / 2) * (left_.wide() ? 4 : 1);
    team_.for_each(left_patches + ceil_div(places, patch_columns), work >= least_parallel_work,
                   [&](Index patch) {
                     if (patch < left_patches) {
                       const Index begin = top + patch * patch_columns;
                       update_left(top, rows, 0, begin, std::min(begin + patch_columns, end));
                     } else {
                       const Index begin = (patch - left_patches) * patch_columns;
                       update_right(top, rows, 0, begin, std::min(begin + patch_columns, places));
                     }
                   });
  }

  void pivot(Index j) {
    const ColumnFacts& facts = equations_.columns[j];
    const TwoSums inherited = team_.kernels().absolute_dots(
        right_.high[j], roundings_.data(), noises_.data(), round_up(place_of(depth()), max_lanes));
    double rounding = facts.rounding + inherited.first;
    const double noise = facts.noise + inherited.second;
    const bool saturated = std::ssize(result_.kept) == equations_.rows;
    const double squares = saturated ? 0 : std::max(left_.high[j][j], 0.0);
    const double left = std::sqrt(squares);
    const bool is_response = j >= equations_.predictors,
               is_coarse = equations_.rule.has_coarse_inputs();
    if (left <= rounding) {
      // Values can show that float32 held them exactly, but not that float64 did.
      result_.is_doubtful |= is_coarse && left > noise;
    } else if (!is_response && left < doubtful_share * facts.raw_norm) {
      result_.is_doubtful |= left > noise;
    }
    if (is_coarse && !is_response && RankRule::is_doubtful(left, facts.raw_norm, rounding)) {
      rounding = equations_.rule.revised(rounding, left, relation_of(j));
    }
    if (is_response) {
      result_.responses.push_back(set_aside(j, squares, rounding, noise));
    } else if (left > std::max(rounding, noise)) {
      keep(j);
    } else {
      find_dependencies(result_.aliases.emplace_back(set_aside(j, squares, rounding, noise)));
      const bool is_certain =
          saturated || equations_.exact || squares + noise * noise <= rounding * rounding;
      if (!is_certain) result_.undecided = result_.undecided.value_or(j);
    }
  }

  /// Column j's regression on the kept columns, while its turn lasts.
  std::vector<Contribution> relation_of(Index j) const {
    std::vector<Contribution> relation;
    const auto append = [&](Index k) {
      const ColumnFacts& facts = equations_.columns[k];
      relation.push_back(
          {k, std::abs(right_.high[j][place_of(k)]) * facts.raw_norm, facts.typical});
    };
    for (const Index k : result_.kept) append(k);
    append(j);
    return relation;
  }

  void keep(Index j) {
    const DoubleDouble squares = left_.get(j, j);
    if (squares.high < r_tolerance * r_tolerance * equations_.columns[j].spread) {
      result_.nearly_aliased.push_back(static_cast<int>(j));
    }
    const Index begin = j / max_lanes * max_lanes;
    team_.kernels().normalize_rows(
        squares.high, squares.low, left_.at(j, begin), round_up(size_ - begin, max_lanes),
        right_.at(j, 0), round_up(place_of(j) + 1, max_lanes), result_.inverse_squares.data());
    roundings_[place_of(j)] = equations_.columns[j].rounding;
    noises_[place_of(j)] = equations_.columns[j].noise;
    result_.kept.push_back(j);
  }

  Projection set_aside(Index j, double squares, double rounding, double noise) {
    Projection projection{j, {}, squares, rounding, noise};
    for (Index place = 0; place < place_of(depth()); ++place) {
      projection.coefficients.push_back(DoubleDouble() - right_.get(j, place));
    }
    if (j < equations_.predictors) {
      left_.clear(j, j + 1);
      right_.clear(j, j + 1);
    }
    return projection;
  }

  // An alias depends on a column if it would not be an alias without it. Where the earlier columns
  // can all stand in for each other, it depends on those that contribute.
  void find_dependencies(Projection& alias) const {
    const double least = std::max(alias.rounding, alias.noise);
    for (const bool indispensable : {true, false}) {
      for (const Index k : result_.kept) {
        const Index place = unshifted_place_of(k, equations_.intercept);
        const double own_norm = indispensable ? 1 / std::sqrt(result_.inverse_squares[place])
                                              : equations_.columns[k].norm;
        if (std::abs(alias.coefficients[place].high) * own_norm > least) {
          alias.depends_on.push_back(static_cast<int>(k));
        }
      }
      if (!alias.depends_on.empty()) return;
    }
  }

  Team& team_;
  const NormalEquations& equations_;
  Index size_;
  WideMatrix& left_;
  Index padded_places_;
  WideMatrix right_;
  SmallVector<double> roundings_, noises_;  ///< Of the kept columns, by place.
  Triangle result_;
};

}  // namespace

Triangle eliminate(Team& team, NormalEquations& equations) {
  return Eliminator(team, equations).run();
}

Matrix negated_gram_inverse(Team& team, const Triangle& triangle, Index predictors) {
  const Index places = place_of(predictors);
  const Index depth = triangle.kept.empty() ? 0 : triangle.kept.back() + 1;
  Matrix product(places, places);
  const bool worthwhile = depth * depth * depth / 6 >= least_parallel_work;
  team.for_each(
      ceil_div(std::min(places, place_of(depth)), patch_columns), worthwhile, [&](Index strip) {
        const Index top = strip * patch_columns, first = std::max<Index>(top - 1, 0);
        const Index bottom = std::min(top + patch_columns, places);
        if (first >= depth) return;
        team.kernels().subtract_product(product.planes(top, 0), triangle.inverse.planes(first, top),
                                        triangle.inverse.planes(first, 0), bottom - top,
                                        round_up(bottom, max_lanes), depth - first);
      });
  return product;
}

}  // namespace gramian::detail
