#include "rows/evaluator.hpp"

namespace gramian::detail {

RowModel::RowModel(const Factor& solved, int response, Needs needs)
    : factor(solved), solution(factor, response) {
  const bool has_relations = needs.estimability && !factor.triangle.aliases.empty();
  if (needs.values) values.emplace(factor, solution);
  if (needs.leverage || has_relations) leverage.emplace(SquaredNorm::of_leverage(factor));
  if (has_relations) departure.emplace(SquaredNorm::of_departure(factor));
}

Evaluator::Evaluator(const Kernels& kernels, const RowModel& model)
    : kernels_(kernels),
      model_(model),
      response_column_(model.factor.map.lead(model.solution.column)),
      shift_(model.factor.facts[model.solution.column].shift),
      unit_(std::ldexp(1, model.solution.exponent)),
      work_(slots, row_block_rows) {}

void Evaluator::evaluate(const Block& block) {
  response_ = block.column(response_column_);
  offset_ = block.offset ? block.offset : work_[zeros];
  if (model_.values) model_.values->apply(kernels_, block, work_[high], work_[low]);
  if (model_.leverage) {
    model_.leverage->apply(kernels_, block, work_[variance]);
    const double scale = model_.factor.moments->scaling.weight_scale;
    const double *weights = block.precision_weights_or_keep(), *variances = work_[variance];
    double* __restrict leverages = work_[hat];
    for (Index row = 0; row < block.packed.rows; ++row) {
      const double value = weights[row] * scale * variances[row];
      leverages[row] = value > 1 - promised_error ? 1 : value;
    }
  }
  if (!model_.departure) return;
  const double total_weight = model_.factor.moments->cross(0, 0).high;
  model_.departure->apply(kernels_, block, work_[departure]);
  for (Index row = 0; row < block.rows; ++row) {
    if (!(work_[departure][row] <= 1 + total_weight * work_[variance][row])) {
      work_[high][row] = not_a_number;
    }
  }
}

}  // namespace gramian::detail
