#include "rows/refine.hpp"

#include "rows/scorer.hpp"

namespace gramian::detail {

void refine_residual_squares(Team& team, Factor& factor, const Source& source) {
  if (std::ssize(factor.triangle.kept) == factor.moments->tally.rows.used()) return;
  for (int response = 0; response < std::ssize(factor.triangle.responses); ++response) {
    Projection& projection = factor.triangle.responses[response];
    if (projection.noise * projection.noise <= promised_error * projection.residual_squares)
      continue;
    const RowModel model(factor, response, {});
    Errors errors;
    pass_over_fitted_rows(
        team, factor, source, packed_as_fitted(factor), {row_block_rows},
        [&] { return Scorer{{team.kernels(), model}}; },
        [&](const Errors& run) { errors.merge(run); });
    const double noise = projection.noise * residual_noise_share;
    const bool is_exact = errors.squares <= noise * noise;
    projection.residual_squares = is_exact ? 0 : errors.squares;
    if (!is_exact) projection.noise = noise;
  }
}

}  // namespace gramian::detail
