#include "solve/factor.hpp"

#include "gramian/errors.hpp"
#include "solve/error_estimate.hpp"

namespace gramian::detail {
namespace {

// How far a stored value may be from the one that was meant. In units of roundoff, sums of float64
// columns reach 12, a 15-digit text file 45, and sums of float32 columns 0.3. Float16 has no
// digits to spare for a margin.
constexpr double float64_rounding = 256 * 0x1p-53, float32_rounding = 4 * 0x1p-24,
                 float16_rounding = 0x1p-11;

const Moments& with_rows(const Moments& moments) {
  const RowCounts& rows = moments.tally.rows;
  if (moments.tally.observations > 0x1p53) {
    throw DataError("the frequencies add up to more than 2^53 observations");
  }
  if (rows.used() > 0) return moments;
  if (rows.read == 0) throw DataError("there are no rows to fit");
  std::string message = "none of the " + std::to_string(rows.read) + " rows can be fitted: ";
  if (rows.zero_weight > 0) {
    throw DataError(message + "each " + (rows.incomplete ? "complete row " : "") + "has weight 0");
  }
  const auto worst = std::max_element(rows.missing_by_input.begin(), rows.missing_by_input.end());
  throw DataError(
      message + "each has a missing value, and " +
      moments.layout->describe(static_cast<int>(worst - rows.missing_by_input.begin())) +
      " is missing in " + std::to_string(*worst));
}

/// A double-double solve adds no error of its own, and is taken wherever it costs a few percent.
bool solves_in_double_double(const Moments& moments) {
  const Index width = moments.layout->width;
  return moments.has_exact_columns() || width <= 32 || moments.tally.rows.used() >= 1000 * width;
}

ColumnFacts facts_of(const Factor& factor, Index j, bool wide) {
  const Moments& moments = *factor.moments;
  const SymmetricMatrix& cross = moments.cross;
  const auto unshifted = [&](Index a, Index b) { return moments.unshifted(a, b); };
  const DoubleDouble squares = factor.map.product(j, j, cross);
  const double norm = std::sqrt(std::max(factor.map.product(j, j, unshifted).high, 0.0));

  double spread = squares.high;
  if (factor.intercept()) {
    const DoubleDouble sum = factor.map.product(0, j, cross), weight = moments.cross(0, 0);
    spread = std::max((squares * weight - sum * sum).high / weight.high, 0.0);
  }
  const double rounding = factor.rounding_share(j);
  double noise = 0;
  for (const Addend& addend : factor.map[j]) noise += moments.noise[addend.column];
  if (!wide) noise = std::max(noise, rounded_sum_error * squares.high);
  if (const Absorption* absorption = factor.absorption()) {
    // What was stored, and so rounded, is the column with its effects in it.
    WholeColumn whole;
    for (const Addend& addend : factor.map[j]) {
      const WholeColumn& part = absorption->columns[addend.column];
      whole = {0, whole.squares + part.squares, whole.spread + part.spread,
               whole.error + part.error};
    }
    return {0, norm, whole.spread, rounding * std::sqrt(whole.squares) + whole.error,
            std::sqrt(noise)};
  }
  return {moments.shift(factor.map.lead(j)), norm, spread, rounding * norm, std::sqrt(noise)};
}

}  // namespace

Factor::Factor(std::shared_ptr<const Moments> summary)
    : moments(std::move(summary)),
      map(with_rows(*moments), structure),
      report{moments->method, Isa::automatic, moments->threads, not_a_number} {
  const bool wide = solves_in_double_double(*moments);
  facts.reserve(map.size());
  for (Index j = 0; j < map.size(); ++j) facts.push_back(facts_of(*this, j, wide));
}

Factor::Factor(Team& team, std::shared_ptr<const Moments> summary) : Factor(std::move(summary)) {
  report.isa = team.isa();
  const bool wide = solves_in_double_double(*moments), exact = moments->method != Method::cholesky;
  const Index size = map.size();
  NormalEquations equations{WideMatrix::unfilled(size, size, wide),
                            facts,
                            predictors(),
                            moments->tally.rows.used(),
                            intercept(),
                            exact};
  const SymmetricMatrix& cross = moments->cross;
  const bool is_uncoded = map.is_identity();
  for_each_strip(team, size, [&](Index top, Index bottom) {
    WideMatrix& gram = equations.gram;
    gram.clear(top, bottom);
    for (Index i = top; i < bottom; ++i) {
      const Index end = i < predictors() ? size : i + 1;
      if (is_uncoded) {
        for (Index j = i; j < end; ++j) gram.set(i, j, cross.row(i)[j]);
      } else {
        for (Index j = i; j < end; ++j) gram.set(i, j, map.product(i, j, cross));
      }
    }
  });
  triangle = eliminate(team, equations);
  if (triangle.undecided) return;

  structure.nearly_aliased = std::move(triangle.nearly_aliased);
  for (Projection& alias : triangle.aliases) {
    structure.aliases.push_back({static_cast<int>(alias.column), std::move(alias.depends_on)});
  }
  if (!exact) report.estimated_error = estimate_error(team, *this, wide);
}

double Factor::rounding_share(Index j) const {
  double rounding = intercept() && j == 0 ? 0 : float64_rounding;
  const Index packed = moments->layout->packed_column(map.lead(j));
  for (const int input : moments->layout->products[packed]) {
    if (moments->tally.precision[input] == Precision::float32) rounding += float32_rounding;
    if (moments->tally.precision[input] == Precision::float16) rounding += float16_rounding;
  }
  return rounding;
}

bool Factor::delivers() const {
  return moments->method != Method::cholesky || report.estimated_error <= promised_error;
}

}  // namespace gramian::detail
