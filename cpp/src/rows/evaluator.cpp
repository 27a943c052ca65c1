#include "rows/evaluator.hpp"

namespace gramian::detail {

RowModel::RowModel(const Fit& fit, Needs needs)
    : factor(fit.factor()), solution(factor, fit.response()) {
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
  if (model_.leverage) model_.leverage->apply(kernels_, block, work_[variance]);
  if (!model_.departure) return;
  model_.departure->apply(kernels_, block, work_[departure]);
  for (Index row = 0; row < block.rows; ++row) {
    if (!(work_[departure][row] <= 1 + work_[variance][row])) {
      work_[high][row] = std::numeric_limits<double>::quiet_NaN();
    }
  }
}

}  // namespace gramian::detail
