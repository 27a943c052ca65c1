#include "validate/training.hpp"

#include "fit/estimate.hpp"
#include "gramian/errors.hpp"
#include "rows/exact_scaling.hpp"
#include "rows/row_pass.hpp"
#include "rows/split_sums.hpp"

namespace gramian::detail {
namespace {

using Factorizations = std::vector<std::shared_ptr<const Factorization>>;

/// Each training set is the folds before it and the folds after it, in 3k merges for them all.
std::vector<PartProducts> training_sets(std::vector<PartProducts>& held_out) {
  const Index k = std::ssize(held_out) - 1;
  std::vector<PartProducts> training(k);
  PartProducts passed = std::move(held_out[k]);
  for (Index fold = 0; fold < k; ++fold) {
    training[fold] = passed;
    passed.merge(held_out[fold]);
  }
  passed = {};
  for (Index fold = k - 1; fold >= 0; --fold) {
    training[fold].merge(passed);
    passed.merge(held_out[fold]);
    held_out[fold].cross = SymmetricMatrix();
  }
  return training;
}

Factorizations train(Team& team, const Source& source, const PartsJob& job) {
  std::vector<PartProducts> held_out = run_job(team, source, job);
  std::vector<PartProducts> training = training_sets(held_out);
  const Index k = job.split.k, width = job.fit->factorization().moments->layout->width;
  Factorizations solved(k);
  std::vector<std::shared_ptr<Moments>> summaries(k);
  const bool worthwhile = k * width * width >= 1 << 12;
  team.for_each(k, worthwhile, [&](Index fold) {
    if (held_out[fold].rows == 0) return;
    if (training[fold].rows == 0) throw DataError("one fold holds every row, so none can train");
    summaries[fold] = job.summary_of(std::move(training[fold]));
    Team alone({1, team.isa()});
    solved[fold] = std::make_shared<const Factorization>(alone, summaries[fold]);
  });

  // A training set may be in doubt of its rank where the whole fit was not.
  const auto needs_digits = [](const auto& own) { return own && own->needs_digits(); };
  if (std::ranges::none_of(solved, needs_digits)) return solved;
  const std::vector<Digits> digits = digits_of(team, job.fit->factorization(), source);
  team.for_each(k, worthwhile, [&](Index fold) {
    if (!needs_digits(solved[fold])) return;
    summaries[fold]->digits = digits;
    Team alone({1, team.isa()});
    solved[fold] = std::make_shared<const Factorization>(alone, summaries[fold]);
  });
  return solved;
}

}  // namespace

std::vector<std::optional<Fit>> train_without_each_fold(Team& team, const Fit& fit,
                                                        const Source& source, Index k) {
  const Moments& moments = *fit.factorization().moments;
  const Split split{fit.rows().read, k};
  Factorizations solved;
  if (moments.method == Method::cholesky) {
    solved = train(team, source, {fit, split, moments.scaling, /*exact=*/false});
  }
  const auto falls_short = [](const auto& own) { return own && !own->meets_tolerance(); };
  if (solved.empty() || std::ranges::any_of(solved, falls_short)) {
    solved.clear();
    solved = train(team, source,
                   {fit, split, exact_scaling(team, fit.factorization(), source), /*exact=*/true});
  }
  std::vector<std::optional<Fit>> fits(k);
  for (Index fold = 0; fold < k; ++fold) {
    if (solved[fold]) fits[fold].emplace(solved[fold], fit.response());
  }
  return fits;
}

Fit train_without_fold(Team& team, const Fit& fit, const Source& source, std::int32_t fold) {
  const Moments& whole = *fit.factorization().moments;
  const auto layout = std::make_shared<Layout>(*whole.layout);
  layout->held_out = fold;
  const HeadStart start{.digits = whole.digits, .levels = &whole.tally.level_used};
  return {estimate(team, source, layout, Method::automatic, Missing::drop, start), fit.response()};
}

}  // namespace gramian::detail
