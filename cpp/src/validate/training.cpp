#include "validate/training.hpp"

#include "pack/survey.hpp"
#include "reduce/gram.hpp"
#include "rows/row_pass.hpp"
#include "validate/splitter.hpp"

namespace gramian::detail {
namespace {

struct FoldSums {
  GramSums sums;
  Index rows = 0;

  void merge(const GramPlan& plan, FoldSums other) {
    plan.merge(sums, std::move(other.sums));
    rows += other.rows;
  }
};

struct FoldReducer {
  Splitter splitter;
  GramReducer reducer;
  Index k;
  std::vector<FoldSums> run = std::vector<FoldSums>(k + 1);

  Splitter::Receiver receiver() {
    return [this](const Block& block, Index fold, const Index*) {
      reducer.add(run[fold].sums, block);
      run[fold].rows += block.rows;
    };
  }

  void add(const Block& block) { splitter.add(block, receiver()); }

  std::vector<FoldSums> finish() {
    splitter.flush(receiver());
    return std::exchange(run, std::vector<FoldSums>(k + 1));
  }
};

std::vector<std::shared_ptr<const Factor>> train(Team& team, const Factor& fit,
                                                 const Source& source,
                                                 std::span<const std::int32_t> folds, Index k,
                                                 const Scaling& scaling, bool exact) {
  const Layout& layout = *fit.moments->layout;
  const GramPlan plan(team.kernels(), layout, exact);
  Grain grain = plan.grain(std::ssize(folds), k);
  grain.block_rows = row_block_rows;
  std::vector<FoldSums> held_out(k + 1);
  pass_over_fitted_rows(
      team, fit, source, {layout, scaling, Missing::drop, Reading::everything, !exact}, grain,
      [&] { return FoldReducer{{layout, folds, k}, {plan, row_block_rows}, k}; },
      [&](std::vector<FoldSums> run) {
        for (Index fold = 0; fold <= k; ++fold) held_out[fold].merge(plan, std::move(run[fold]));
      });

  // Each training set is the folds before it and the folds after it, in 3k merges for them all.
  std::vector<FoldSums> training(k);
  FoldSums passed = held_out[k];
  for (Index fold = 0; fold < k; ++fold) {
    training[fold] = passed;
    passed.merge(plan, held_out[fold]);
  }
  passed = {};
  for (Index fold = k - 1; fold >= 0; --fold) {
    training[fold].merge(plan, passed);
    passed.merge(plan, {std::move(held_out[fold].sums), held_out[fold].rows});
  }

  std::vector<std::shared_ptr<const Factor>> factors(k);
  team.for_each(k, k * layout.width * layout.width >= 1 << 12, [&](Index fold) {
    if (held_out[fold].rows == 0) return;
    if (training[fold].rows == 0) throw DataError("one fold holds every row, so none can train");
    auto moments = std::make_shared<Moments>(fit.moments->layout);
    moments->scaling = scaling;
    moments->method = exact ? Method::precise : Method::cholesky;
    moments->tally = fit.moments->tally;
    moments->tally.rows = {training[fold].rows, 0, 0, {}};
    Team alone({1, team.isa()});
    plan.unpack(alone, std::exchange(training[fold].sums, {}), moments->cross);
    moments->estimate_noise();
    factors[fold] = std::make_shared<const Factor>(alone, std::move(moments));
  });
  return factors;
}

Scaling survey_fitted_rows(Team& team, const Source& source, const Layout& layout) {
  try {
    return survey_scaling(team, source, layout, Missing::drop, Centring::exact);
  } catch (const DataError&) {
    // These rows passed every check before.
    throw StaleDataError();
  }
}

}  // namespace

std::vector<std::shared_ptr<const Factor>> train_without_each_fold(
    Team& team, const Factor& fit, const Source& source, std::span<const std::int32_t> folds,
    Index k) {
  const Moments& moments = *fit.moments;
  if (moments.method == Method::cholesky) {
    auto factors = train(team, fit, source, folds, k, moments.scaling, false);
    const auto delivers = [](const auto& factor) { return !factor || factor->delivers(); };
    if (std::all_of(factors.begin(), factors.end(), delivers)) return factors;
  }
  // The shifts must now be exact. The scales stay, so that results are in the fit's units.
  const Scaling surveyed = survey_fitted_rows(team, source, *moments.layout);
  Scaling scaling = moments.scaling;
  for (Index j = 0; j < moments.layout->dense; ++j) {
    scaling.shift[j] = surveyed.shift[j] * (scaling.scale[j] / surveyed.scale[j]);
  }
  return train(team, fit, source, folds, k, scaling, true);
}

}  // namespace gramian::detail
