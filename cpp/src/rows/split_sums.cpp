#include "rows/split_sums.hpp"

#include "gramian/parts.hpp"
#include "rows/exact_scaling.hpp"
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
    splitter.add(block, receiver());
    for (Index i = 0; split.tallies_weights && block.weights && i < block.rows; ++i) {
      const Index code = block.keys[0][i];
      if (block.keep[i] == 0 || code < 0) continue;
      const double copies = block.frequencies ? block.frequencies[i] : 1;
      run[code].observations += copies;
      if (block.precision_weights) {
        run[code].log_weights += copies * std::log(block.precision_weights[i]);
      }
    }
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
  Grain grain = plan.grain(split.rows, split.k);
  grain.block_rows = row_block_rows;
  PackingRules rules{layout, scaling, Missing::drop, Reading::everything, !plan.dense.exact()};
  rules.read_only = true;
  std::vector<PartSums> total(split.k + 1);
  pass_over_fitted_rows(
      team, fit, fitted_rows, rules, grain,
      [&] {
        return PartReducer{
            split, {plan.kernels, layout, split.rows, split.k}, {plan, row_block_rows}};
      },
      [&](std::vector<PartSums> run) {
        for (Index part = 0; part <= split.k; ++part) total[part].merge(plan, std::move(run[part]));
      });
  return total;
}

void PartProducts::merge(const PartProducts& other) {
  cross.add(other.cross);
  rows += other.rows;
  observations += other.observations;
  log_weights += other.log_weights;
}

std::vector<PartProducts> PartsJob::sum(Team& team, const Source& source) const {
  const Layout& layout = *fit->factorization().moments->layout;
  const GramPlan plan(team.kernels(), layout, exact);
  std::vector<PartSums> sums =
      sum_by_part(team, fit->factorization(), source, split, plan, scaling);
  std::vector<PartProducts> parts(sums.size());
  team.for_each(std::ssize(parts), split.k * layout.width * layout.width >= 1 << 16, [&](Index k) {
    if (sums[k].rows == 0) return;
    parts[k] = {SymmetricMatrix(layout.width), sums[k].rows, sums[k].observations,
                sums[k].log_weights};
    Team alone({1, team.isa()});
    plan.unpack(alone, std::exchange(sums[k].sums, {}), parts[k].cross);
  });
  return parts;
}

void PartsJob::merge(std::vector<PartProducts>& parts,
                     const std::vector<PartProducts>& later) const {
  for (std::size_t k = 0; k < later.size(); ++k) parts[k].merge(later[k]);
}

std::shared_ptr<Moments> PartsJob::summary_of(PartProducts products) const {
  const Moments& whole = *fit->factorization().moments;
  const auto moments = std::make_shared<Moments>(whole.layout);
  moments->digits = whole.digits;
  moments->scaling = scaling;
  moments->method = exact ? Method::precise : Method::cholesky;
  moments->tally = whole.tally;
  moments->tally.rows = {products.rows, 0, 0,
                         std::vector<std::int64_t>(whole.tally.precision.size())};
  moments->tally.checksum = unchecked_rows;
  if (split.tallies_weights) {
    moments->tally.observations = products.observations;
    moments->tally.log_weights = products.log_weights;
  }
  if (products.rows > 0) moments->cross = std::move(products.cross);
  moments->estimate_noise();
  return moments;
}

}  // namespace gramian::detail

namespace gramian {

std::vector<Summary> summarize_by(const Fit& fit, const Source& fitted_rows,
                                  const Execution& execution) {
  using namespace detail;
  Team team(execution);
  const std::vector<std::int64_t> counts = fitted_rows.key_counts();
  if (counts.empty() || fit.factorization().absorption()) {
    throw std::invalid_argument("sums by part need a key, and a fit without fixed effects");
  }
  const PartsJob job{fit,
                     {.rows = fit.rows().read, .k = counts[0], .tallies_weights = true},
                     exact_scaling(team, fit.factorization(), fitted_rows),
                     /*exact=*/true};
  const std::vector<Digits> digits = digits_of(team, fit.factorization(), fitted_rows);
  std::vector<PartProducts> parts = run_job(team, fitted_rows, job);
  std::vector<Summary> summaries;
  for (Index k = 0; k < counts[0]; ++k) {
    const auto moments = job.summary_of(std::move(parts[k]));
    moments->digits = digits;
    summaries.emplace_back(moments);
  }
  return summaries;
}

}  // namespace gramian
