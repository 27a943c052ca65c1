#include "gramian/validation.hpp"
#include "parallel/machine.hpp"
#include "rows/scorer.hpp"
#include "rows/splitter.hpp"
#include "validate/training.hpp"

namespace gramian {
namespace detail {
namespace {

// For each fold and each of its p^2 entries: its sums in each thread, its factor and its row maps.
constexpr double bytes_per_fold_entry = 48, thread_bytes_per_fold_entry = 24;

// Rows that are refitted share passes, as many at a time as this much memory allows.
constexpr double refitting_bytes = 64e6;

struct FoldScorer {
  Splitter splitter;
  std::vector<std::optional<Evaluator>> evaluators;
  std::span<double> predictions;
  std::vector<Errors> run = std::vector<Errors>(evaluators.size());

  Splitter::Receiver receiver() {
    return [this](const Block& block, Index fold, const Index* row_numbers) {
      if (fold == std::ssize(evaluators) || !evaluators[fold]) return;
      Evaluator& rows = *evaluators[fold];
      rows.evaluate(block);
      run[fold].add(block, rows, [&](Index i) { return rows.packed_residual(i); });
      for (Index i = 0; !predictions.empty() && i < block.rows; ++i) {
        predictions[row_numbers[i]] = rows.fitted(i);
      }
    };
  }

  void add(const Block& block) {
    write_rows(predictions, block, [](Index) { return not_a_number; });
    splitter.add(block, receiver());
  }

  std::vector<Errors> finish() {
    splitter.flush(receiver());
    return std::exchange(run, std::vector<Errors>(evaluators.size()));
  }
};

void check_folds(const Team& team, const Fit& fit, std::span<const std::int32_t> folds, int k) {
  if (k < 1 || std::ssize(folds) != fit.rows().read || code_count(folds) > k) {
    throw std::invalid_argument("each row needs a fold, numbered below k");
  }
  const auto width = static_cast<double>(fit.factorization().moments->layout->width + max_lanes);
  const double bytes =
      k * width * width * (bytes_per_fold_entry + team.threads() * thread_bytes_per_fold_entry);
  if (bytes > 1e8 && bytes > memory_limit()) {
    throw DataError(std::to_string(k) + " folds of this model would need about " +
                    std::to_string(std::llround(bytes / 1e9)) + " GB of memory; use fewer");
  }
}

/// Errors are under the fit's own scaling.
std::vector<Errors> errors_by_fold(Team& team, const Fit& fit, const Source& source,
                                   std::span<const std::int32_t> folds, int k,
                                   std::span<double> predictions) {
  check_folds(team, fit, folds, k);
  const auto factors = train_without_each_fold(team, fit.factorization(), source, folds, k);
  std::vector<std::optional<RowModel>> models(k);
  const Factorization* any = &fit.factorization();
  for (int fold = 0; fold < k; ++fold) {
    if (!factors[fold]) continue;
    any = factors[fold].get();
    models[fold].emplace(*any, fit.response(), RowModel::Needs{.estimability = true});
  }

  const Layout& layout = *any->moments->layout;
  std::vector<Errors> errors(k);
  pass_over_fitted_rows(
      team, fit.factorization(), source, packed_as_fitted(*any),
      {row_block_rows, 4 * k * row_block_rows},
      [&] {
        std::vector<std::optional<Evaluator>> evaluators(k);
        for (int fold = 0; fold < k; ++fold) {
          if (models[fold]) evaluators[fold].emplace(team.kernels(), *models[fold]);
        }
        return FoldScorer{{team.kernels(), layout, folds, k}, std::move(evaluators), predictions};
      },
      [&](const std::vector<Errors>& run) {
        for (int fold = 0; fold < k; ++fold) errors[fold].merge(run[fold]);
      });
  const Index column = layout.first_response + fit.response();
  const double step = any->moments->shift(column) - fit.factorization().moments->shift(column);
  for (Errors& fold : errors) fold.mean += step;
  return errors;
}

/// Each row's residual when it is left out is its own over 1 - h. Dominant rows are left for later.
struct LooAccumulator {
  Evaluator rows;
  const DominantRows& dominant;
  std::span<double> predictions;
  Buffer<double> residuals = Buffer<double>(row_block_rows);
  Errors run = {};

  void add(const Block& block) {
    rows.evaluate(block);
    for (Index i = 0; i < block.packed.rows; ++i) {
      residuals[i] =
          rows.remainder(i) > 0 ? rows.packed_residual(i) / rows.remainder(i) : not_a_number;
    }
    if (dominant.are_refined()) {
      for (const DominantRow& row : dominant.in(block))
        residuals[row.row - block.first_row] = not_a_number;
    }
    run.add(block, rows, [&](Index i) { return residuals[i]; });
    write_rows(predictions, block, [&](Index i) {
      return rows.fitted(i) - rows.leverage(i) * residuals[i] * rows.unit();
    });
  }

  Errors finish() { return std::exchange(run, {}); }
};

/// Scores each of these rows by the fit of all the others.
Errors refit_without_each(Team& team, const Fit& fit, const Source& source,
                          std::span<const Index> rows, std::span<double> predictions) {
  const int k = static_cast<int>(rows.size());
  std::vector<std::int32_t> folds(fit.rows().read, -1);
  for (int fold = 0; fold < k; ++fold) folds[rows[fold]] = fold;
  std::vector<double> values(predictions.size());
  Errors errors;
  for (const Errors& row : errors_by_fold(team, fit, source, folds, k, values)) errors.merge(row);
  for (int fold = 0; !values.empty() && fold < k; ++fold)
    predictions[rows[fold]] = values[rows[fold]];
  return errors;
}

}  // namespace
}  // namespace detail

std::vector<Score> cross_validate(const Fit& fit, const Source& fitted_rows,
                                  std::span<const std::int32_t> folds, int k,
                                  std::span<double> predictions, const Execution& execution) {
  detail::Team team(execution);
  refuse_effects(*fit.factorization().moments->layout, "cross-validation");
  const int exponent =
      fit.factorization().exponent(fit.factorization().predictors() + fit.response());
  std::vector<Score> scores;
  for (const auto& errors : detail::errors_by_fold(team, fit, fitted_rows, folds, k, predictions)) {
    scores.push_back(errors.score(exponent));
  }
  return scores;
}

Score leave_one_out(const Fit& fit, const Source& fitted_rows, std::span<double> predictions,
                    const Execution& execution) {
  using namespace detail;
  Team team(execution);
  refuse_effects(*fit.factorization().moments->layout, "cross-validation");
  DominantRows dominant;
  const RowModel model(fit, {.leverage = true, .dominant = &dominant});
  Errors errors;
  with_dominant_rows(team, fit, fitted_rows, dominant, [&] {
    errors = {};
    pass_over_fitted_rows(
        team, model.factorization, fitted_rows, packed_as_fitted(model.factorization),
        {row_block_rows},
        [&] { return LooAccumulator{{team.kernels(), model}, dominant, predictions}; },
        [&](const Errors& run) { errors.merge(run); });
  });

  // The sums that hold a dominant row may not resolve the others at all, so it is refitted. A row
  // that seems to have a direction of its own could be such an outlier; a crowd of them cannot.
  const auto width = static_cast<double>(model.factorization.moments->layout->width + max_lanes);
  const auto at_once = static_cast<std::size_t>(std::max(
      refitting_bytes / (width * width * (bytes_per_fold_entry + thread_bytes_per_fold_entry)),
      1.0));
  std::vector<Index> refitted;
  for (const DominantRow& row : dominant.all()) {
    if (row.remainder > 0 || dominant.all().size() <= std::max<std::size_t>(at_once, 4))
      refitted.push_back(row.row);
  }
  errors.unpredictable -= std::ssize(refitted);
  for (std::size_t first = 0; first < refitted.size(); first += at_once) {
    const auto rows =
        std::span(refitted).subspan(first, std::min(at_once, refitted.size() - first));
    errors.merge(refit_without_each(team, fit, fitted_rows, rows, predictions));
  }
  return errors.score(model.solution.exponent);
}

}  // namespace gramian
