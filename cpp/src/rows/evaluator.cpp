#include "rows/evaluator.hpp"

namespace gramian::detail {

RowModel::RowModel(const Factor& solved, int response, Needs needs)
    : factor(solved), solution(factor, response), unit(std::ldexp(1, solution.exponent)) {
  if (needs.leverage && factor.absorption() && factor.absorption()->variances.empty()) {
    refuse_effects(*factor.moments->layout,
                   "the leverage of several factors, on which HC2 and HC3 also rest,");
  }
  const bool has_relations = needs.estimability && !factor.triangle.aliases.empty();
  if (needs.values) values.emplace(factor, solution);
  if (needs.leverage || has_relations) leverage.emplace(SquaredNorm::of_leverage(factor));
  if (has_relations) departure.emplace(SquaredNorm::of_departure(factor));
}

Evaluator::Evaluator(const Kernels& kernels, const RowModel& model)
    : kernels_(kernels), model_(&model), work_(slots, row_block_rows) {}

Index Evaluator::count_unpredictable(const Block& block) const {
  if (!std::isnan(kernels_.dot(work_[high], block.keep, block.packed.rows))) return 0;
  Index count = 0;
  for (Index i = 0; i < block.rows; ++i) count += (block.keep[i] != 0) & !is_predictable(i);
  return count;
}

void Evaluator::evaluate(const Block& block, const RowModel& model) {
  model_ = &model;
  shift_ = model.factor.facts[model.solution.column].shift;
  unit_ = model.unit;
  response_ = block.column(model.factor.map.lead(model.solution.column));
  offset_ = block.offset ? block.offset : work_[zeros];
  if (model.values) model.values->apply(kernels_, block, work_[high], work_[low]);
  if (model.leverage) {
    model.leverage->apply(kernels_, block, work_[variance],
                          model.values ? Lookahead{} : block.next);
    if (const Absorption* absorption = model.factor.absorption()) {
      for (Index row = 0; !absorption->variances.empty() && row < block.rows; ++row) {
        work_[variance][row] += absorption->variances[block.levels[0][row]];
      }
    }
    const double scale = model.factor.moments->scaling.weight_scale;
    const double *weights = block.precision_weights_or_keep(), *variances = work_[variance];
    double* __restrict leverages = work_[hat];
    for (Index row = 0; row < block.packed.rows; ++row) {
      const double value = weights[row] * scale * variances[row];
      leverages[row] = value > 1 - promised_error ? 1 : value;
    }
  }
  if (!model.departure) return;
  const double total_weight = model.factor.moments->cross(0, 0).high;
  model.departure->apply(kernels_, block, work_[departure]);
  for (Index row = 0; row < block.rows; ++row) {
    if (!(work_[departure][row] <= 1 + total_weight * work_[variance][row])) {
      work_[high][row] = not_a_number;
    }
  }
}

}  // namespace gramian::detail
