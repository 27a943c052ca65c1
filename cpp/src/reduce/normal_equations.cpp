#include "reduce/rounds.hpp"
#include "reduce/routes.hpp"

namespace gramian::detail {
namespace {

// With fewer columns, a round is too brief to pay for its two meetings of the threads.
constexpr Index fewest_columns_for_rounds = 192;

}  // namespace

void reduce_by_gram(Team& team, const RowRange& range, Missing missing, Moments& moments) {
  const Layout& layout = *moments.layout;
  const bool exact = moments.method == Method::precise;
  const GramPlan plan(team.kernels(), layout, exact);
  PackingRules rules{layout, moments.scaling, missing, Reading::everything, !exact, true};
  rules.read_only = true;
  const Cuts cuts(range.rows(), layout, plan.grain(range.rows()));
  GramSums total;
  const auto merge = [&](GramSums run) { plan.merge(total, std::move(run)); };
  if (layout.first_response >= fewest_columns_for_rounds && cuts.runs < team.threads()) {
    moments.threads = team.threads();
    for (Index run = 0; run < cuts.runs; ++run) {
      merge(reduce_in_rounds(team, range, rules, plan, cuts, run, moments.tally));
    }
  } else {
    moments.threads = team.threads_for(cuts.runs);
    run_pass(
        team, range, rules, cuts, moments.tally,
        [&] { return RunReducer{{plan, cuts.block_rows}}; }, merge);
  }
  plan.unpack(team, total, moments.cross);
}

}  // namespace gramian::detail
