#include "reduce/gram.hpp"
#include "robust/meats.hpp"

namespace gramian::detail {
namespace {

struct RowSums {
  GramSums sums;
  Index unit_leverage_rows = 0;
};

struct RowSummer {
  const GramPlan& plan;
  RowWeight kind;
  double weight_scale;
  Evaluator rows;
  GramReducer reducer{plan, row_block_rows};
  Buffer<double> weights = Buffer<double>(row_block_rows);
  RowSums run = {};

  void add(const Block& block) {
    rows.evaluate(block);
    const Index padded = block.packed.rows;
    const double *counted = block.weights_or_keep(), *own = block.precision_weights_or_keep();
    double* out = weights.data();
    for (Index i = 0; i < padded; ++i) {
      const double residual = rows.packed_residual(i);
      out[i] = counted[i] != 0 ? counted[i] * (own[i] * weight_scale) * residual * residual : 0;
    }
    if (kind != RowWeight::squared_score) {
      double unit_rows = 0;
      for (Index i = 0; i < padded; ++i) {
        const double remainder = rows.remainder(i);
        const double divisor =
            kind == RowWeight::over_remainder ? remainder : remainder * remainder;
        out[i] = kind == RowWeight::unit_leverage ? (remainder == 0 ? counted[i] : 0)
                                                  : (remainder == 0 ? 0 : out[i] / divisor);
      }
      for (Index i = 0; i < padded; ++i) unit_rows += rows.remainder(i) == 0;
      run.unit_leverage_rows += static_cast<Index>(unit_rows);
    }
    add_weighted(plan, reducer, run.sums, block, out);
  }

  RowSums finish() { return std::exchange(run, {}); }
};

}  // namespace

void add_weighted(const GramPlan& plan, GramReducer& reducer, GramSums& sums, const Block& block,
                  double* weights) {
  if (!plan.dense.exact()) {
    plan.kernels.square_root(weights, weights, block.packed.rows);
    plan.kernels.scale_rows(block.packed, weights);
  }
  Block weighted = block;
  weighted.weights = weights;
  weighted.next = {};
  reducer.add(sums, weighted);
}

RowMeatJob::Sums RowMeatJob::sum(Team& team, const Source& source) const {
  DominantRows own = dominant;
  const RowModel model(team, *fit,
                       {.leverage = weight != RowWeight::squared_score, .dominant = &own});
  const Moments& moments = *model.factorization.moments;
  const GramPlan plan(team.kernels(), *moments.layout, exact);
  Grain grain = plan.grain(moments.tally.rows.read);
  grain.block_rows = row_block_rows;

  GramSums total;
  Sums sums{SymmetricMatrix(moments.layout->width), 0, {}};
  pass_over_fitted_rows(
      team, model.factorization, source, packed_as_fitted(model.factorization), grain,
      [&] { return RowSummer{plan, weight, moments.scaling.weight_scale, {plan.kernels, model}}; },
      [&](RowSums run) {
        plan.merge(total, std::move(run.sums));
        sums.unit_leverage_rows += run.unit_leverage_rows;
      });
  plan.unpack(team, total, sums.cross);
  if (!own.are_refined()) sums.noted.assign(own.all().begin(), own.all().end());
  return sums;
}

void RowMeatJob::merge(Sums& total, Sums later) const {
  total.cross.add(later.cross);
  total.unit_leverage_rows += later.unit_leverage_rows;
  std::ranges::move(later.noted, std::back_inserter(total.noted));
}

namespace {

RowMeatJob::Sums sum_and_note(const MeatPass& pass, RowWeight weight) {
  const Absorption* absorption = pass.fit.factorization().absorption();
  // Shards cannot make the inverse for themselves.
  if (absorption && weight != RowWeight::squared_score) EffectInverse::of(pass.team, *absorption);
  auto sums =
      run_job(pass.team, pass.source, RowMeatJob{pass.fit, pass.exact, weight, pass.dominant});
  for (DominantRow& row : sums.noted) pass.dominant.note(std::move(row));
  return sums;
}

}  // namespace

SymmetricMatrix sum_over_rows(const MeatPass& pass, RowWeight weight, Index& unit_leverage_rows) {
  RowMeatJob::Sums sums;
  const auto sum = [&] { sums = sum_and_note(pass, weight); };
  if (weight == RowWeight::squared_score) {
    sum();
  } else {
    with_dominant_rows(pass.team, pass.fit, pass.source, pass.dominant, sum);
  }
  unit_leverage_rows = sums.unit_leverage_rows;
  return std::move(sums.cross);
}

bool find_dominant_rows(const MeatPass& pass) {
  const Absorption* absorption = pass.fit.factorization().absorption();
  if (pass.dominant.are_refined() || (absorption && !absorption->has_leverage())) return false;
  sum_and_note(pass, RowWeight::unit_leverage);
  return pass.dominant.refine(pass.team, pass.fit, pass.source);
}

}  // namespace gramian::detail
