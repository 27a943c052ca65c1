#include "validate/training.hpp"

#include "gramian/errors.hpp"
#include "rows/exact_scaling.hpp"
#include "rows/row_pass.hpp"
#include "rows/split_sums.hpp"

namespace gramian::detail {
namespace {

std::vector<std::shared_ptr<const Factorization>> train(Team& team, const Factorization& fit,
                                                        const Source& source,
                                                        std::span<const std::int32_t> folds,
                                                        Index k, const Scaling& scaling,
                                                        bool exact) {
  const Layout& layout = *fit.moments->layout;
  const GramPlan plan(team.kernels(), layout, exact);
  std::vector<PartSums> held_out = sum_by_part(team, fit, source, {folds, k}, plan, scaling);

  // Each training set is the folds before it and the folds after it, in 3k merges for them all.
  std::vector<PartSums> training(k);
  PartSums passed = held_out[k];
  for (Index fold = 0; fold < k; ++fold) {
    training[fold] = passed;
    passed.merge(plan, held_out[fold]);
  }
  passed = {};
  for (Index fold = k - 1; fold >= 0; --fold) {
    training[fold].merge(plan, passed);
    passed.merge(plan, {std::move(held_out[fold].sums), held_out[fold].rows});
  }

  std::vector<std::shared_ptr<const Factorization>> factors(k);
  std::vector<std::shared_ptr<Moments>> summaries(k);
  const bool worthwhile = k * layout.width * layout.width >= 1 << 12;
  team.for_each(k, worthwhile, [&](Index fold) {
    if (held_out[fold].rows == 0) return;
    if (training[fold].rows == 0) throw DataError("one fold holds every row, so none can train");
    const auto moments = summaries[fold] = std::make_shared<Moments>(fit.moments->layout);
    moments->digits = fit.moments->digits;
    moments->scaling = scaling;
    moments->method = exact ? Method::precise : Method::cholesky;
    moments->tally = fit.moments->tally;
    moments->tally.rows = {training[fold].rows, 0, 0, {}};
    Team alone({1, team.isa()});
    plan.unpack(alone, std::exchange(training[fold].sums, {}), moments->cross);
    moments->estimate_noise();
    factors[fold] = std::make_shared<const Factorization>(alone, moments);
  });

  // A training set may be in doubt of its rank where the whole fit was not.
  const auto needs_digits = [](const auto& factorization) {
    return factorization && factorization->needs_digits();
  };
  if (std::ranges::none_of(factors, needs_digits)) return factors;
  const std::vector<Digits> digits = digits_of(team, fit, source);
  team.for_each(k, worthwhile, [&](Index fold) {
    if (!needs_digits(factors[fold])) return;
    summaries[fold]->digits = digits;
    Team alone({1, team.isa()});
    factors[fold] = std::make_shared<const Factorization>(alone, summaries[fold]);
  });
  return factors;
}

}  // namespace

std::vector<std::shared_ptr<const Factorization>> train_without_each_fold(
    Team& team, const Factorization& fit, const Source& source, std::span<const std::int32_t> folds,
    Index k) {
  const Moments& moments = *fit.moments;
  if (moments.method == Method::cholesky) {
    auto factors = train(team, fit, source, folds, k, moments.scaling, false);
    const auto meets_tolerance = [](const auto& factorization) {
      return !factorization || factorization->meets_tolerance();
    };
    if (std::all_of(factors.begin(), factors.end(), meets_tolerance)) return factors;
  }
  return train(team, fit, source, folds, k, exact_scaling(team, fit, source), true);
}

}  // namespace gramian::detail
