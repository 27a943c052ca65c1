// The least-squares solution: b minimises sum w (y - X b)^2.
//
// Rank. Columns are taken in order. One is aliased, and left out, when its residual on the kept
// earlier ones is no more than the rounding of the inputs can explain. So a change of units or of
// origin never drops a column, and a sum of earlier ones goes even if it was rounded. The rounding
// is that of the storage type. Where under 1e-6 of the column's norm is left, it is also that which
// a sample of the values shows: float32's, or one unit of the last of 6 to 14 decimal digits. Whole
// numbers, short binary fractions and shorter decimals are exact.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "gramian/summary.hpp"

namespace gramian {

namespace detail {
struct Factorization;
}

/// Which column of the model matrix a coefficient belongs to.
struct ModelColumn {
  int term = -1;  ///< -1 is the intercept.

  /// For each of the term's parts: the position among a numeric part's inputs, a factor's code,
  /// or under Coding::sum the contrast's number from 0.
  std::vector<int> choices;
};

/// A column that was left out.
struct Alias {
  int column = 0;
  std::vector<int> depends_on;  ///< The earlier columns that make it up; none if it is all zero.
};

/// What the responses of one design have in common.
struct Structure {
  std::vector<ModelColumn> columns;
  std::vector<Alias> aliases;

  /// Columns that are kept although under 1e-7 of their centred norm is their own. R drops these.
  std::vector<int> nearly_aliased;

  /// For each input that is a factor, the codes of the levels that are in the model.
  std::vector<std::vector<int>> levels;

  /// The column that stands in for the intercept: see Design::finds_constant.
  std::optional<int> constant;
};

/// One value per model column, NaN for an aliased one.
struct Estimates {
  std::vector<double> coefficients;
  std::vector<double> standard_errors;  ///< Classical; NaN with no residual degrees of freedom.
  std::vector<double> t_values;
};

/// As R defines them: sums of squares are weighted, and are about the mean only if there is an
/// intercept, or a Structure::constant; AIC and BIC count sigma as a parameter. `rmse` is the root
/// of the RSS over the sum of the weights. What does not exist is NaN.
struct Statistics {
  std::int64_t observations = 0, rank = 0, model_df = 0, residual_df = 0;
  double rss = 0, tss = 0, sigma = 0, rmse = 0, r2 = 0, adjusted_r2 = 0, f = 0;
  double log_likelihood = 0, aic = 0, bic = 0;

  /// The residuals are no more than rounding error, so tests and intervals mean nothing.
  bool perfect_fit = false;

  /// The parameters of the fixed effects. `rank` leaves them out, and all else is of the whole
  /// model, with sums of squares about the mean.
  std::int64_t absorbed = 0;

  /// The share that the columns explain of what the fixed effects leave; NaN if there are none.
  double within_r2 = 0;
};

/// What ran.
struct SolverReport {
  Method method = Method::automatic;  ///< Never Method::automatic in a fit.
  Isa isa = Isa::automatic;
  int threads = 1;

  /// The estimated relative error of the worst coefficient or standard error, where the method is
  /// Method::cholesky; otherwise NaN. A coefficient is judged against the larger of itself and
  /// sqrt(n) times its standard error.
  double estimated_error = 0;
};

/// The fit of one response. It is immutable, cheap to copy, and holds no rows.
///
/// Matrices are p x p and row-major, and are computed on each call in O(p^3) or less.
class Fit {
 public:
  Fit(std::shared_ptr<const detail::Factorization> factorization, int response);

  const Structure& structure() const;
  const Estimates& estimates() const { return estimates_; }
  const Statistics& statistics() const { return statistics_; }
  const SolverReport& solver() const;
  const RowCounts& rows() const;

  /// sigma^2 (X'WX)^-1, with NaN in the rows and columns of aliased coefficients.
  std::vector<double> covariance(const Execution& execution = {}) const;
  std::vector<double> xtx_inverse(const Execution& execution = {}) const;

  /// X'WX and X'Wy, aliased columns included.
  std::vector<double> xtx() const;
  std::vector<double> xty() const;

  /// With sqrt(W) X = Q R, and a column of Q for each kept column of X: R, which is rank x p. So
  /// any model of these columns is a problem of that size. With an intercept, the rows after the
  /// first belong to the centred columns.
  std::vector<double> triangular_factor() const;

  /// The inverse of R's kept columns, p x rank, with a row of zeros for each aliased one.
  std::vector<double> inverse_factor() const;

  /// Q' sqrt(W) y. Their squares are the kept columns' sequential sums of squares.
  std::vector<double> effects() const;

  /// For each column, the norm of what rounding may have done to it: see "Rank" above.
  std::vector<double> roundings() const;

  Summary summary() const;

  /// How many responses the design has, and the fit of any of them, in O(p).
  int responses() const;
  Fit for_response(int response) const;

  const detail::Factorization& factorization() const { return *factorization_; }
  int response() const { return response_; }

 private:
  std::shared_ptr<const detail::Factorization> factorization_;
  int response_;
  Estimates estimates_;
  Statistics statistics_;
};

/// One fit for each response, in O(p^3). Throws DataError if no row is left or a factor has one
/// level, and AccuracyError if the summary came from Method::cholesky and is too coarse.
std::vector<Fit> solve(const Summary& summary, const Execution& execution = {});

/// `solve` for a summary that cannot be made again, however coarse it is. A column that its sums
/// cannot tell from an alias is one, and SolverReport::estimated_error says how good the rest is.
std::vector<Fit> solve_as_it_is(const Summary& summary, const Execution& execution = {});

/// Summarises and solves. Method::automatic reads the source again if it has to escalate.
std::vector<Fit> fit_each(const Source& source, const Design& design, const Options& options = {});

/// What an earlier reading of all the rows left behind, which saves a fit that reading.
struct FirstReading {
  /// Of the design. With fixed effects: of the same terms and inputs, without absorbing any.
  Summary summary;

  /// With fixed effects, the usable rows' levels: a column of codes for each absorbed factor, then
  /// the weight, then the frequency. Rows of the same levels may be one, with their mean weight.
  const Source* levels = nullptr;
};

/// Escalates as the other `fit_each` does, and reads the source only for that or for fixed effects.
std::vector<Fit> fit_each(const Source& source, const Design& design, const FirstReading& first,
                          const Options& options = {});

/// `fit_each` for a design with one response.
Fit fit(const Source& source, const Design& design, const Options& options = {});

}  // namespace gramian
