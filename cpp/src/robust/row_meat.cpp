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
    if (!plan.dense.exact()) {
      plan.kernels.square_root(out, out, padded);
      plan.kernels.scale_rows(block.packed, out);
    }
    Block weighted = block;
    weighted.weights = out;
    weighted.next = {};
    reducer.add(run.sums, weighted);
  }

  RowSums finish() { return std::exchange(run, {}); }
};

}  // namespace

SymmetricMatrix sum_over_rows(const MeatPass& pass, RowWeight weight, Index& unit_leverage_rows) {
  const RowModel model(
      pass.fit, {.leverage = weight != RowWeight::squared_score, .dominant = &pass.dominant});
  const Moments& moments = *model.factorization.moments;
  const GramPlan plan(pass.team.kernels(), *moments.layout, pass.exact);
  Grain grain = plan.grain(moments.tally.rows.read);
  grain.block_rows = row_block_rows;

  GramSums total;
  const auto sum = [&] {
    total = {};
    unit_leverage_rows = 0;
    pass_over_fitted_rows(
        pass.team, model.factorization, pass.source, packed_as_fitted(model.factorization), grain,
        [&] {
          return RowSummer{plan, weight, moments.scaling.weight_scale, {plan.kernels, model}};
        },
        [&](RowSums run) {
          plan.merge(total, std::move(run.sums));
          unit_leverage_rows += run.unit_leverage_rows;
        });
  };
  if (model.leverage) {
    with_dominant_rows(pass.team, pass.fit, pass.source, pass.dominant, sum);
  } else {
    sum();
  }
  SymmetricMatrix cross(moments.layout->width);
  plan.unpack(pass.team, total, cross);
  return cross;
}

}  // namespace gramian::detail
