#include "fit/refine.hpp"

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

void refine_residual_squares(Team& team, Factor& factor, const Source& source) {
  if (std::ssize(factor.triangle.kept) == factor.moments->tally.rows.used()) return;
  std::vector<RowModel> models;
  for (int response = 0; response < std::ssize(factor.triangle.responses); ++response) {
    const Projection& projection = factor.triangle.responses[response];
    if (projection.noise * projection.noise > promised_error * projection.residual_squares) {
      models.emplace_back(factor, response, RowModel::Needs{});
    }
  }
  if (models.empty()) return;

  std::vector<Errors> errors(models.size());
  pass_over_fitted_rows(
      team, factor, source, packed_as_fitted(factor), {row_block_rows},
      [&] { return ResidualSummer{models, {team.kernels(), models[0]}}; },
      [&](const std::vector<Errors>& run) {
        for (std::size_t m = 0; m < run.size(); ++m) errors[m].merge(run[m]);
      });
  for (std::size_t m = 0; m < models.size(); ++m) {
    Projection& projection =
        factor.triangle.responses[models[m].solution.column - factor.predictors()];
    const double noise = projection.noise * residual_noise_share;
    const bool is_exact = errors[m].squares <= noise * noise;
    projection.residual_squares = is_exact ? 0 : errors[m].squares;
    if (!is_exact) projection.noise = noise;
  }
}

}  // namespace gramian::detail
