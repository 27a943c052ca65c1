#include "fit/refine_rss.hpp"

#include "rows/scorer.hpp"

namespace gramian::detail {
namespace {

struct ResidualSummer {
  const std::vector<RowModel>& models;
  Evaluator rows;
  std::vector<Errors> run = std::vector<Errors>(models.size());

  void add(const Block& block) {
    for (std::size_t m = 0; m < models.size(); ++m) {
      rows.evaluate(block, models[m]);
      run[m].add(block, rows, [&](Index i) { return rows.packed_residual(i); });
    }
  }

  std::vector<Errors> finish() { return std::exchange(run, std::vector<Errors>(models.size())); }
};

}  // namespace

void refine_residual_squares(Team& team, Factorization& factorization, const Source& source) {
  if (std::ssize(factorization.triangle.kept) == factorization.moments->tally.rows.used()) return;
  std::vector<RowModel> models;
  for (int response = 0; response < std::ssize(factorization.triangle.responses); ++response) {
    const Projection& projection = factorization.triangle.responses[response];
    if (projection.noise * projection.noise > promised_error * projection.residual_squares) {
      models.emplace_back(factorization, response, RowModel::Needs{});
    }
  }
  if (models.empty()) return;

  std::vector<Errors> errors(models.size());
  pass_over_fitted_rows(
      team, factorization, source, packed_as_fitted(factorization), {row_block_rows},
      [&] { return ResidualSummer{models, {team.kernels(), models[0]}}; },
      [&](const std::vector<Errors>& run) {
        for (std::size_t m = 0; m < run.size(); ++m) errors[m].merge(run[m]);
      });
  for (std::size_t m = 0; m < models.size(); ++m) {
    Projection& projection =
        factorization.triangle.responses[models[m].solution.column - factorization.predictors()];
    const double noise = projection.noise * residual_noise_share;
    const bool is_exact = errors[m].squares <= noise * noise;
    projection.residual_squares = is_exact ? 0 : errors[m].squares;
    if (!is_exact) projection.noise = noise;
  }
}

}  // namespace gramian::detail
