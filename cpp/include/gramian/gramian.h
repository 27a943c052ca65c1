// Ordinary least squares on the caller's memory, for C99 and for any language that can call C.
//
//   gramian_data* data;
//   gramian_fit* fit;
//   gramian_data_create(n, &data);
//   gramian_data_add_matrix(data, x, GRAMIAN_FLOAT64, p, p, 1);
//   gramian_data_set(data, GRAMIAN_RESPONSE, y, GRAMIAN_FLOAT64, 1);
//   if (gramian_fit_create(data, NULL, &fit) != GRAMIAN_OK) puts(gramian_error_message());
//
// Failure. No call throws, aborts or prints. One that fails leaves every handle as it was, and sets
// a handle that it would have made to NULL; arrays that it was filling hold nothing of use.
//
// Outputs. Arrays are the caller's. `length` is the room in each, in elements; too little is
// GRAMIAN_INVALID_ARGUMENT. An output that is NULL is not computed, unless it is the only one.
//
// Threads. Any thread may call at any time, and a handle may be shared while it is passed as const.
// Results do not depend on the number of threads, or on the caller's floating-point environment.
//
// Below, there are n rows and p coefficients. Enumerators are passed as int.
#pragma once

#include <stdint.h>

#include "gramian/version.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum gramian_status {
  GRAMIAN_OK,
  GRAMIAN_INVALID_ARGUMENT,  ///< The call is wrong whatever the values in the columns.
  GRAMIAN_BAD_DATA,    ///< An infinity, a bad weight or code, no rows, or too wide for memory.
  GRAMIAN_INACCURATE,  ///< GRAMIAN_CHOLESKY cannot promise ten digits. The other methods can run.
  GRAMIAN_STALE_DATA,  ///< These are not the values that were fitted.
  GRAMIAN_OUT_OF_MEMORY,
  GRAMIAN_INTERRUPTED,    ///< `should_stop` said so.
  GRAMIAN_INTERNAL_ERROR  ///< A fault in the library.
} gramian_status;

/// Why this thread's latest failed call failed, or "". It names the column, and the row counted
/// from 0. Valid until the thread's next failure.
const char* gramian_error_message(void);

// Data --------------------------------------------------------------------------------------------

/// A view of columns, which are never copied or written, and need no alignment. Only calls that
/// take the handle read them. NaN marks a missing value.
typedef struct gramian_data gramian_data;

enum gramian_type {
  GRAMIAN_FLOAT64,
  GRAMIAN_FLOAT32,
  GRAMIAN_INT8,
  GRAMIAN_INT16,
  GRAMIAN_INT32,
  GRAMIAN_INT64,
  GRAMIAN_UINT8,
  GRAMIAN_UINT16,
  GRAMIAN_UINT32,
  GRAMIAN_UINT64
};

enum gramian_role {
  GRAMIAN_RESPONSE,
  GRAMIAN_WEIGHTS,      ///< A row's error has variance sigma^2 / weight. Weight 0 deletes the row.
  GRAMIAN_FREQUENCIES,  ///< Whole numbers: how many times each row was observed.
  GRAMIAN_OFFSET        ///< A predictor whose coefficient is known to be 1.
};

/// With no rows, a column's pointer may be NULL.
gramian_status gramian_data_create(int64_t rows, gramian_data** data);

/// Every `destroy` accepts NULL.
void gramian_data_destroy(gramian_data* data);

/// Adds a predictor. Row i is first[i * step]; any step will do, even 0 or a negative one. `name`
/// is copied, for error messages, and may be NULL.
gramian_status gramian_data_add_column(gramian_data* data, const char* name, const void* first,
                                       int type, int64_t step);

/// Adds predictors. Entry (i, j) is first[i * row_step + j * column_step], so the steps are
/// (columns, 1) for a row-major matrix and (1, rows) for a column-major one.
gramian_status gramian_data_add_matrix(gramian_data* data, const void* first, int type,
                                       int64_t columns, int64_t row_step, int64_t column_step);

/// Adds a factor, whose codes are from 0 to levels - 1, or negative if missing. No dummies are
/// built. Each level that has rows gets a coefficient, except the first, which is the reference;
/// without an intercept, the first factor has no reference.
gramian_status gramian_data_add_factor(gramian_data* data, const char* name, const void* codes,
                                       int type, int64_t step, int levels);

/// Sets or replaces the column that has this role.
gramian_status gramian_data_set(gramian_data* data, int role, const void* first, int type,
                                int64_t step);

// Options -----------------------------------------------------------------------------------------

/// With k the condition number of the centred and scaled columns:
enum gramian_method {
  GRAMIAN_AUTO,      ///< Ten correct digits: CHOLESKY where it can promise them, or else PRECISE.
  GRAMIAN_CHOLESKY,  ///< Normal equations: n p^2 flops, error near k^2 1e-16.
  GRAMIAN_QR,        ///< Householder QR: 2 n p^2 flops, and the accuracy of LAPACK's.
  GRAMIAN_PRECISE    ///< Double-double: two to four times CHOLESKY, error near k^2 1e-31.
};

/// A set of kernels. Results may differ between sets in their last bits.
enum gramian_isa { GRAMIAN_ISA_AUTO, GRAMIAN_ISA_BASELINE, GRAMIAN_ISA_AVX2, GRAMIAN_ISA_AVX512 };

/// Where work runs. A call on a fit takes NULL for the `threads` and `isa` that it was fitted with.
typedef struct gramian_execution {
  /// 0 takes GRAMIAN_NUM_THREADS, or else OMP_NUM_THREADS, or else the CPU affinity. 1 starts none.
  int threads;
  int isa;

  /// Optional. Called on the calling thread about every 50 ms; non-zero abandons the work.
  int (*should_stop)(void* context);
  void* context;
} gramian_execution;

/// All zeros, like a NULL pointer to options, gives the defaults.
typedef struct gramian_options {
  int no_intercept;
  int method;
  int refuse_missing;  ///< A missing value is GRAMIAN_BAD_DATA. By default its row is dropped.
  gramian_execution execution;
} gramian_options;

// Fits --------------------------------------------------------------------------------------------

/// The b that minimises sum w (y - X b)^2. It is immutable, takes O(p^2) space and holds no rows.
///
/// The intercept comes first, then the predictors as they were added. A column that the earlier
/// ones make up, to within the rounding of the inputs, is aliased: its estimates are NaN. That
/// rounding is the type's, or what the values show: float32's, or that of 6 to 14 decimal digits.
typedef struct gramian_fit gramian_fit;

/// Reads the data once, or again if GRAMIAN_AUTO has to escalate.
gramian_status gramian_fit_create(const gramian_data* data, const gramian_options* options,
                                  gramian_fit** fit);
void gramian_fit_destroy(gramian_fit* fit);

/// As R defines them: sums of squares are weighted, and are about the mean only if there is an
/// intercept or a constant predictor; AIC and BIC count sigma as a parameter. `rmse` is the root of
/// the RSS over the sum of the weights. What does not exist is NaN.
typedef struct gramian_statistics {
  int64_t coefficients;  ///< p, aliased ones included.
  int64_t rank, model_df, residual_df;
  int64_t observations;  ///< The rows used, each counted by its frequency.
  int64_t rows_read, rows_incomplete, rows_zero_weight;
  double rss, tss, sigma, rmse, r2, adjusted_r2, f, log_likelihood, aic, bic;
  double estimated_error;    ///< Relative, of the worst estimate; NaN unless `method` is CHOLESKY.
  int method, isa, threads;  ///< What ran.
  int perfect_fit;           ///< The residuals are only rounding error, so tests mean nothing.
} gramian_statistics;

gramian_status gramian_fit_statistics(const gramian_fit* fit, gramian_statistics* statistics);

/// p values each. The standard errors are the classical ones.
gramian_status gramian_fit_estimates(const gramian_fit* fit, double* coefficients,
                                     double* standard_errors, double* t_values, int64_t length);

/// For each coefficient, its predictor's number from 0 (-1 for the intercept), and its level's code
/// (-1 unless the predictor is a factor).
gramian_status gramian_fit_columns(const gramian_fit* fit, int* predictors, int* levels,
                                   int64_t length);

/// sigma^2 (X'WX)^-1, which has p * p entries, in O(p^3).
gramian_status gramian_fit_covariance(const gramian_fit* fit, const gramian_execution* execution,
                                      double* matrix, int64_t length);

// New rows ----------------------------------------------------------------------------------------
//
// `data` has the fit's predictors, and its offset if it had one. A row is unpredictable if it has a
// level that the fit never saw, or breaks the relation that made a column aliased.

/// n values each, NaN for a row that is incomplete or unpredictable. O(n p), or O(n p^2) with the
/// standard errors, which are those of the predicted means.
gramian_status gramian_predict(const gramian_fit* fit, const gramian_data* data,
                               const gramian_execution* execution, double* values,
                               double* standard_errors, int64_t length);

typedef struct gramian_score {
  int64_t rows;  ///< Those with both a response and a prediction.
  int64_t unpredictable;
  double rmse, mae;
  double r2;  ///< About the mean of these rows.
} gramian_score;

/// Compares predictions with the data's response, unweighted, in O(n p).
gramian_status gramian_score_rows(const gramian_fit* fit, const gramian_data* data,
                                  const gramian_execution* execution, gramian_score* score);

// The fitted rows ---------------------------------------------------------------------------------
//
// `data` has the values that were fitted, in any memory. A checksum finds any change, which is
// GRAMIAN_STALE_DATA. Outputs have n values each, with NaN for a row that the fit left out.

typedef struct gramian_row_outputs {
  double* fitted;
  double* residuals;
  double* weighted_residuals;  ///< Times the root of the weight.
  double* leverage;            ///< h = w x'(X'WX)^-1 x.
} gramian_row_outputs;

/// One pass in O(n p), or O(n p^2) with leverage.
gramian_status gramian_row_statistics(const gramian_fit* fit, const gramian_data* data,
                                      const gramian_execution* execution,
                                      const gramian_row_outputs* outputs, int64_t length);

/// What leaving out each row would do, as R defines it. NaN where a leverage of 1 leaves no answer.
typedef struct gramian_influence_outputs {
  double* leverage;
  double* standardized;  ///< The weighted residual over its standard error.
  double* studentized;   ///< The same, with sigma from the other rows.
  double* cooks_distance;
  double* dffits;
  double* covariance_ratio;
  double* sigma_without;
} gramian_influence_outputs;

/// One pass in O(n p^2).
gramian_status gramian_influence(const gramian_fit* fit, const gramian_data* data,
                                 const gramian_execution* execution,
                                 const gramian_influence_outputs* outputs, int64_t length);

/// The change in each kept coefficient without each row, in standard errors: n x rank,
/// column-major. One pass in O(n p^2).
gramian_status gramian_dfbetas(const gramian_fit* fit, const gramian_data* data,
                               const gramian_execution* execution, double* matrix, int64_t length);

/// The M of the sandwich (X'WX)^-1 M (X'WX)^-1, from the rows' scores u = w e x.
enum gramian_estimator {
  GRAMIAN_HC0,        ///< The sum of u u'.
  GRAMIAN_HC1,        ///< HC0 times n / (n - rank).
  GRAMIAN_HC2,        ///< Each u u' over 1 - h.
  GRAMIAN_HC3,        ///< Each u u' over (1 - h)^2.
  GRAMIAN_CLUSTER,    ///< u is summed in each of G clusters; times G/(G - 1) (n - 1)/(n - rank).
  GRAMIAN_NEWEY_WEST  ///< A unit's rows up to `lags` apart count too, by 1 - gap / (lags + 1).
};

typedef struct gramian_robust_options {
  int estimator;
  const int32_t* clusters[2];  ///< n codes from 0. The second is NULL unless there are two ways.
  int64_t lags;
  const double* times;   ///< n times, for GRAMIAN_NEWEY_WEST; or NULL to take the rows in order.
  const int32_t* units;  ///< n codes from 0; or NULL if the rows are all one unit's.
} gramian_robust_options;

typedef struct gramian_robust_outputs {
  double* standard_errors;        ///< p values, NaN where aliased or not estimable.
  double* matrix;                 ///< p * p values.
  int64_t* degrees_of_freedom;    ///< One value, for t and F tests.
  int64_t* negative_eigenvalues;  ///< One value: how many two-way clusters left, and were set to 0.
} gramian_robust_outputs;

/// A pass in O(n p^2), and another if it needs more digits. `coefficients` is the p that the
/// outputs have room for. Fewer than two clusters, or a negative code, is GRAMIAN_BAD_DATA.
gramian_status gramian_robust_covariance(const gramian_fit* fit, const gramian_data* data,
                                         const gramian_execution* execution,
                                         const gramian_robust_options* options,
                                         const gramian_robust_outputs* outputs,
                                         int64_t coefficients);

/// Deals `rows` rows into k folds whose sizes differ by at most 1, the same on every machine.
gramian_status gramian_shuffled_folds(int k, uint64_t seed, const gramian_execution* execution,
                                      int32_t* folds, int64_t rows);

/// k-fold cross-validation in two passes and k solves. `folds` has a number below k for each row; a
/// negative one is never held out. `scores` gets k scores, weighted as the fit is. `predictions`
/// gets each row's out-of-fold prediction, and only it is what `length` measures.
gramian_status gramian_cross_validate(const gramian_fit* fit, const gramian_data* data,
                                      const gramian_execution* execution, const int32_t* folds,
                                      int k, gramian_score* scores, double* predictions,
                                      int64_t length);

/// The pooled score of leaving out each row in turn, from the leverages, in O(n p^2).
gramian_status gramian_leave_one_out(const gramian_fit* fit, const gramian_data* data,
                                     const gramian_execution* execution, gramian_score* score,
                                     double* predictions, int64_t length);

// Accumulators ------------------------------------------------------------------------------------

/// A running summary of rows that need not be kept, in O(p^2) space. A batch cannot be read again,
/// so GRAMIAN_AUTO is GRAMIAN_PRECISE here.
typedef struct gramian_accumulator gramian_accumulator;

/// Every batch must have the predictors and roles of `like`, whose rows are not read. The options
/// are copied, so their `context` must outlive the accumulator.
///
/// Rows are numbered on from `first_row`, usually 0. If each merged shard was told where its rows
/// begin, the whole data serves as the fitted rows.
gramian_status gramian_accumulator_create(const gramian_data* like, const gramian_options* options,
                                          int64_t first_row, gramian_accumulator** accumulator);
void gramian_accumulator_destroy(gramian_accumulator* accumulator);

/// Adds a batch in O(n p^2). Each call also pays for a merge, so prefer thousands of rows to one.
gramian_status gramian_accumulator_update(gramian_accumulator* accumulator,
                                          const gramian_data* batch);

/// Adds the rows of `other` in O(p^2). Both must have the same columns, named alike.
gramian_status gramian_accumulator_merge(gramian_accumulator* accumulator,
                                         const gramian_accumulator* other);

/// The fit of the rows so far, in O(p^3). More may be added afterwards.
gramian_status gramian_accumulator_fit(const gramian_accumulator* accumulator, gramian_fit** fit);

#ifdef __cplusplus
}
#endif
