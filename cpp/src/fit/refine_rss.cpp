#include "fit/refine_rss.hpp"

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

std::vector<Errors> ResidualsJob::sum(Team& team, const Source& source) const {
  const Factorization& factorization = fit->factorization();
  std::vector<RowModel> models;
  for (const int response : responses) {
    models.emplace_back(team, factorization, response, RowModel::Needs{});
  }
  std::vector<Errors> errors(models.size());
  pass_over_fitted_rows(
      team, factorization, source, packed_as_fitted(factorization), {row_block_rows},
      [&] { return ResidualSummer{models, {team.kernels(), models[0]}}; },
      [&](const std::vector<Errors>& run) { merge(errors, run); });
  return errors;
}

void refine_residual_squares(Team& team, const std::shared_ptr<Factorization>& factorization,
                             const Source& source) {
  Triangle& triangle = factorization->triangle;
  const Index parameters = std::ssize(triangle.kept) + factorization->absorbed();
  if (parameters >= factorization->moments->tally.rows.used()) return;
  const bool is_precise = factorization->report.method == Method::precise;
  const bool is_rounded = factorization->has_tiny_residuals() && factorization->meets_tolerance();
  std::vector<int> responses;
  for (int response = 0; response < std::ssize(triangle.responses); ++response) {
    const Projection& projection = triangle.responses[response];
    const bool is_noisy =
        projection.noise * projection.noise > promised_error * projection.residual_squares;
    if (is_rounded || (is_precise && is_noisy)) responses.push_back(response);
  }
  if (responses.empty()) return;

  const auto errors = run_job(team, source, ResidualsJob{Fit(factorization, 0), responses});
  for (std::size_t m = 0; m < responses.size(); ++m) {
    Projection& projection = triangle.responses[responses[m]];
    // Fixed effects are stored in float64, so they resolve no more than the cross-products do.
    const double noise = projection.noise * (is_rounded ? 1 : residual_noise_share);
    const bool is_exact = errors[m].squares <= noise * noise;
    projection.residual_squares = is_exact ? 0 : errors[m].squares;
    if (!is_exact) projection.noise = noise;
  }
}

}  // namespace gramian::detail
