// A fit's statistics from its sums of squares, which are scaled last.

#include <numbers>

#include "gramian/panels.hpp"
#include "numeric/matrix.hpp"
#include "parallel/call_scope.hpp"

namespace gramian {

Statistics statistics_of(const FitSums& sums, bool intercept, std::int64_t absorbed) {
  const detail::CallScope scope;
  using detail::not_a_number;
  Statistics s;
  s.observations = sums.observations;
  s.absorbed = absorbed;
  s.within_r2 = not_a_number;
  if (sums.rank != FitSums::not_fitted) {
    s.rank = sums.rank;
    s.model_df = s.rank + absorbed - (intercept || absorbed > 0);
    s.residual_df = std::max<std::int64_t>(s.observations - s.rank - absorbed, 0);
  }
  s.perfect_fit = sums.perfect && s.residual_df > 0;
  const auto n = static_cast<double>(s.observations), model_df = static_cast<double>(s.model_df);
  const double variance =
      s.residual_df > 0 ? sums.rss / static_cast<double>(s.residual_df) : not_a_number;

  s.rss = std::ldexp(sums.rss, 2 * sums.root_exponent);
  s.tss = std::ldexp(sums.total, 2 * sums.root_exponent);
  s.sigma = std::ldexp(std::sqrt(variance), sums.root_exponent);
  s.rmse = sums.rmse;
  s.r2 = sums.total > 0 ? sums.explained / (sums.explained + sums.rss) : not_a_number;
  s.adjusted_r2 = s.r2 - variance / sums.total * model_df;
  s.f = sums.total > 0 ? sums.explained / model_df / variance : not_a_number;

  const double log_variance = std::log(sums.rss / n) + 2 * sums.root_exponent * std::numbers::ln2;
  s.log_likelihood =
      (sums.log_weights - n * (std::log(2 * std::numbers::pi) + 1 + log_variance)) / 2;
  const auto parameters = static_cast<double>(s.rank + absorbed + 1);
  s.aic = 2 * parameters - 2 * s.log_likelihood;
  s.bic = std::log(n) * parameters - 2 * s.log_likelihood;
  return s;
}

}  // namespace gramian
