#include "rows/split_sums.hpp"

#include "rows/row_pass.hpp"
#include "rows/splitter.hpp"

namespace gramian::detail {
namespace {

struct PartReducer {
  Split split;
  Splitter splitter;
  GramReducer reducer;
  std::vector<PartSums> run = std::vector<PartSums>(split.k + 1);

  Splitter::Receiver receiver() {
    return [this](const Block& block, Index part, const Index*) {
      reducer.add(run[part].sums, block);
      run[part].rows += block.rows;
      if (split.tallies_weights && !block.weights) run[part].observations += double(block.rows);
    };
  }

  void add(const Block& block) {
    for (Index i = 0; split.tallies_weights && block.weights && i < block.rows; ++i) {
      const Index code = split.codes[block.first_row + i];
      if (block.keep[i] == 0 || code < 0) continue;
      const double copies = block.frequencies ? block.frequencies[i] : 1;
      run[code].observations += copies;
      if (block.precision_weights) {
        run[code].log_weights += copies * std::log(block.precision_weights[i]);
      }
    }
    splitter.add(block, receiver());
  }

  std::vector<PartSums> finish() {
    splitter.flush(receiver());
    return std::exchange(run, std::vector<PartSums>(split.k + 1));
  }
};

}  // namespace

void PartSums::merge(const GramPlan& plan, PartSums other) {
  plan.merge(sums, std::move(other.sums));
  rows += other.rows;
  observations += other.observations;
  log_weights += other.log_weights;
}

std::vector<PartSums> sum_by_part(Team& team, const Factorization& fit, const Source& fitted_rows,
                                  Split split, const GramPlan& plan, const Scaling& scaling) {
  const Layout& layout = plan.layout;
  Grain grain = plan.grain(std::ssize(split.codes), split.k);
  grain.block_rows = row_block_rows;
  PackingRules rules{layout, scaling, Missing::drop, Reading::everything, !plan.dense.exact()};
  rules.read_only = true;
  std::vector<PartSums> total(split.k + 1);
  pass_over_fitted_rows(
      team, fit, fitted_rows, rules, grain,
      [&] {
        return PartReducer{
            split, {plan.kernels, layout, split.codes, split.k}, {plan, row_block_rows}};
      },
      [&](std::vector<PartSums> run) {
        for (Index part = 0; part <= split.k; ++part) total[part].merge(plan, std::move(run[part]));
      });
  return total;
}

}  // namespace gramian::detail
