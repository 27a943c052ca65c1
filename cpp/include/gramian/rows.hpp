// Results per row. Each call is one threaded pass, in O(n p), or O(n p^2) if it needs leverage.
//
// Every source has the inputs of the fit's design, in their places. Outputs belong to the caller
// and are indexed by row number; an empty span is not computed. Sums are compensated, so a
// residual keeps its digits even when it is tiny beside the terms that make up the fitted value.
#pragma once

#include <cstdint>
#include <span>

#include "gramian/fit.hpp"

namespace gramian {

struct RobustCovariance;

/// NaN for each row that the fit left out.
struct RowStatistics {
  std::span<double> fitted = {};
  std::span<double> residuals = {};           ///< y - fitted.
  std::span<double> weighted_residuals = {};  ///< Times the root of the precision weight.
  std::span<double> leverage = {};  ///< w x'(X'WX)^-1 x; under frequencies, that of one copy.
};

/// Passes over the rows that were fitted. Throws StaleDataError if they have changed.
void row_statistics(const Fit& fit, const Source& fitted_rows, const RowStatistics& out,
                    const Execution& execution = {});

/// What leaving out each row (under frequencies, one copy of it) would do, as R defines it. NaN for
/// each row that the fit left out, and where a leverage of 1 makes the measure undefined.
struct Influence {
  std::span<double> leverage = {};
  std::span<double> standardized = {};  ///< The weighted residual over its standard error.
  std::span<double> studentized = {};   ///< The same, with sigma from the other rows.
  std::span<double> cooks_distance = {};
  std::span<double> dffits = {};
  std::span<double> covariance_ratio = {};
  std::span<double> sigma_without = {};
};

/// All from one pass. Throws StaleDataError if the rows have changed.
void influence(const Fit& fit, const Source& fitted_rows, const Influence& out,
               const Execution& execution = {});

/// The change in each kept coefficient without each row, in standard errors: rows x rank,
/// column-major. Throws StaleDataError if the rows have changed.
void dfbetas(const Fit& fit, const Source& fitted_rows, std::span<double> out,
             const Execution& execution = {});

/// The model matrix of the fitted rows, column-major, with NaN in those that were left out.
/// Throws StaleDataError if they have changed.
void model_matrix(const Fit& fit, const Source& fitted_rows, std::span<double> out,
                  const Execution& execution = {});

/// NaN for each row that is incomplete or unpredictable.
struct Predictions {
  std::span<double> values = {};
  std::span<double> standard_errors = {};        ///< Of the predicted mean.
  const RobustCovariance* covariance = nullptr;  ///< For those; classical if null.
};

/// Predicts new rows. Only the inputs of terms and offsets are read; the others may be `Column{}`.
///
/// Returns how many complete rows are unpredictable. Such a row has a level that the fit never
/// saw, or breaks the relation that made a column aliased: its prediction would depend on which
/// column happened to be left out.
std::int64_t predict(const Fit& fit, const Source& new_rows, const Predictions& out,
                     const Execution& execution = {});

/// The model matrix of new rows, column-major, with NaN in those that are incomplete. Only the
/// inputs of terms are read.
void model_matrix_of_new(const Fit& fit, const Source& new_rows, std::span<double> out,
                         const Execution& execution = {});

/// The fitted values and the residuals of every response of the fit's design, from one pass: each
/// is rows x responses, column-major. Throws StaleDataError if the rows have changed.
void rows_of_each(const Fit& fit, const Source& fitted_rows, std::span<double> fitted,
                  std::span<double> residuals, const Execution& execution = {});

/// `predict` for every response of the fit's design: rows x responses, column-major.
std::int64_t predict_each(const Fit& fit, const Source& new_rows, std::span<double> out,
                          const Execution& execution = {});

/// One of a source's columns as float64, with NaN where it is missing.
void copy_column(const Source& source, int column, std::span<double> out,
                 const Execution& execution = {});

/// Over the rows that have both a response and a prediction.
struct Score {
  std::int64_t rows = 0;
  std::int64_t unpredictable = 0;
  double rmse = 0, mae = 0;
  double r2 = 0;                   ///< About the mean of these rows, with or without an intercept.
  double mean = 0, deviation = 0;  ///< Of the response; the deviation is over n.

  /// The score of both sets of rows, neither of them weighted.
  Score merged_with(const Score& other) const;
};

/// Scores new rows, unweighted. The inputs of `predict` are read, and the response.
Score score(const Fit& fit, const Source& new_rows, const Execution& execution = {});

}  // namespace gramian
