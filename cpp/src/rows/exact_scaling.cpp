#include "rows/exact_scaling.hpp"

#include "pack/survey.hpp"

namespace gramian::detail {
namespace {

Scaling survey_fitted_rows(Team& team, const Source& source, std::shared_ptr<const Layout> layout) {
  try {
    return survey_scaling(team, source, layout, Missing::drop, Centring::exact);
  } catch (const DataError&) {
    // These rows passed every check before.
    throw StaleDataError();
  }
}

}  // namespace

Scaling exact_scaling(Team& team, const Factorization& fit, const Source& fitted_rows,
                      std::span<const char> chosen) {
  const Moments& moments = *fit.moments;
  Scaling scaling = moments.scaling;
  std::optional<Scaling> surveyed;
  for (Index j = 0; j < moments.layout->dense; ++j) {
    if (!chosen.empty() && !chosen[j]) continue;
    scaling.shift[j] = 0;
    if (moments.is_near_zero(j)) continue;
    if (!surveyed) surveyed = survey_fitted_rows(team, fitted_rows, moments.layout);
    scaling.shift[j] = surveyed->shift[j] * (scaling.scale[j] / surveyed->scale[j]);
  }
  return scaling;
}

}  // namespace gramian::detail
