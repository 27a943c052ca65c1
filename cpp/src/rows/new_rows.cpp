#include "gramian/rows.hpp"
#include "rows/evaluator.hpp"

namespace gramian {
namespace {

using detail::Block;
using detail::Evaluator;
using detail::Index;
using detail::RowModel;

struct Predictor {
  Evaluator rows;
  const Predictions& out;
  double variance;
  Index unpredictable = 0;

  void add(const Block& block) {
    rows.evaluate(block);
    write_rows(out.values, block, [&](Index i) { return rows.fitted(i); });
    write_rows(out.standard_errors, block, [&](Index i) {
      const double error = std::sqrt(variance * rows.packed_variance(i)) * rows.unit();
      return rows.is_predictable(i) ? error : rows.fitted(i);
    });
    for (Index i = 0; i < block.rows; ++i) {
      unpredictable += (block.keep[i] != 0) & !rows.is_predictable(i);
    }
  }

  Index finish() { return std::exchange(unpredictable, 0); }
};

/// In packed units. The response's spread merges by Chan's rule, so its mean cannot swamp it.
struct Errors {
  Index unpredictable = 0;
  double rows = 0, squares = 0, magnitudes = 0, mean = 0, spread = 0;

  void merge(const Errors& other) {
    unpredictable += other.unpredictable;
    if (other.rows == 0) return;
    const double gap = other.mean - mean, share = other.rows / (rows + other.rows);
    spread += other.spread + gap * gap * rows * share;
    mean += gap * share;
    rows += other.rows;
    squares += other.squares;
    magnitudes += other.magnitudes;
  }
};

struct Scorer {
  Evaluator rows;
  Errors total = {};

  void add(const Block& block) {
    rows.evaluate(block);
    Errors errors;
    double origin = 0, sum = 0;
    for (Index i = 0; i < block.rows; ++i) {
      if (block.keep[i] == 0) continue;
      if (!rows.is_predictable(i)) {
        ++errors.unpredictable;
        continue;
      }
      if (errors.rows++ == 0) origin = rows.packed_response(i);
      const double residual = rows.packed_residual(i), deviation = rows.packed_response(i) - origin;
      errors.squares += residual * residual;
      errors.magnitudes += std::abs(residual);
      errors.spread += deviation * deviation;
      sum += deviation;
    }
    errors.mean = origin + sum / errors.rows;
    errors.spread -= sum * sum / errors.rows;
    total.merge(errors);
  }

  Errors finish() { return std::exchange(total, {}); }
};

}  // namespace

std::int64_t predict(const Fit& fit, const Source& new_rows, const Predictions& out,
                     const Execution& execution) {
  detail::Team team(execution);
  const RowModel model(fit, {.leverage = !out.standard_errors.empty(), .estimability = true});
  Index unpredictable = 0;
  pass_over(
      team, new_rows, packed_as_fitted(model.factor, detail::Reading::predictors),
      [&] { return Predictor{{team.kernels(), model}, out, model.solution.variance}; },
      [&](Index count) { unpredictable += count; });
  return unpredictable;
}

Score score(const Fit& fit, const Source& new_rows, const Execution& execution) {
  detail::Team team(execution);
  const RowModel model(fit, {.estimability = true});
  Errors errors;
  pass_over(
      team, new_rows, packed_as_fitted(model.factor, detail::Reading::predictors_and_responses),
      [&] { return Scorer{{team.kernels(), model}}; },
      [&](const Errors& run) { errors.merge(run); });
  return {static_cast<Index>(errors.rows), errors.unpredictable,
          std::ldexp(std::sqrt(errors.squares / errors.rows), model.solution.exponent),
          std::ldexp(errors.magnitudes / errors.rows, model.solution.exponent),
          errors.spread > 0 ? 1 - errors.squares / errors.spread
                            : std::numeric_limits<double>::quiet_NaN()};
}

}  // namespace gramian
