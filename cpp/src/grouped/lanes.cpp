#include "grouped/lanes.hpp"

#include <stdexcept>

#include "parallel/machine.hpp"
#include "rows/row_pass.hpp"
#include "solve/solution.hpp"

namespace gramian::detail {
namespace {

// From this many variables, a step takes so long that a look at the clock costs nothing.
constexpr Index many_variables = 24;

double revised_in_lane(const void* rule, double stored, double left, Index column,
                       const double* relation, Index stride) {
  SmallVector<Contribution> parts;
  for (Index k = 0; k <= column; ++k, relation += 2 * stride) {
    parts.push_back({k, relation[0], relation[stride]});
  }
  return static_cast<const RankRule*>(rule)->revised(stored, left, parts);
}

}  // namespace

Pooled::Pooled(Team& team, const Factorization& whole, const Source& fitted_rows)
    : factorization(whole),
      digits(digits_of(team, whole, fitted_rows)),
      rule(*whole.moments, whole.map, digits),
      is_kept(whole.predictors()) {
  for (Index j = 0; j <= whole.predictors(); ++j) storage_shares.push_back(rule.storage_share(j));
  for (Index j = 0; j < whole.predictors(); ++j) {
    const auto [relative, absolute] = rule.most_rounding(j);
    most_roundings.insert(most_roundings.end(), {relative, absolute});
  }
  for (const Index k : whole.triangle.kept) is_kept[k] = true;
}

Lanes::Lanes(Team& team, const Pooled& pooled, const PanelFits& out, double sum_error)
    : team_(team),
      kernels_(team.kernels()),
      shape_(record_shape(pooled.factorization)),
      out_(out),
      pooled_(pooled.factorization),
      rules_{.variables = shape_.variables,
             .intercept = pooled_.intercept(),
             .roundings = pooled.storage_shares.data(),
             .most_roundings = pooled.most_roundings.data(),
             .in_pooled_fit = pooled.is_kept.data(),
             .sum_error = sum_error,
             .nearly_aliased_share = r_tolerance * r_tolerance,
             .negligible_share = residual_noise_share,
             .doubtful_share = doubtful_share,
             .revised = pooled.rule.has_coarse_inputs() ? revised_in_lane : nullptr,
             .rule = &pooled.rule},
      first_(size()),
      second_(size()),
      results_((estimates_slot + 4 * pooled_.predictors()) * count()),
      scratch_(lane_scratch_slots(shape_.variables) * count()) {}

void Lanes::add(double* to, const double* from, const LaneRecords& records) {
  if (shape_.variables >= many_variables) team_.checkpoint();
  kernels_.add_lane_rows(to, from, records.data(), shape_, scratch_.data());
}

const double* Lanes::summarize(const Slab& slab, std::span<const Positions> stretches) {
  Index longest = 0;
  for (const Positions& rows : stretches) longest = std::max(longest, rows.size());
  clear(first_.data());
  LaneRecords records;
  records.fill(slab.blank());
  for (Index step = 0; step < longest; ++step) {
    for (std::size_t lane = 0; lane < stretches.size(); ++lane) {
      const Positions rows = stretches[lane];
      records[lane] = step < rows.size() ? slab[rows.begin + step] : slab.blank();
      if (step < rows.size())
        __builtin_prefetch(records[lane] + Slab::records_ahead * slab.width());
    }
    add(first_.data(), first_.data(), records);
  }
  return first_.data();
}

KeptSummary Lanes::take(const double* summary, Index lane) const {
  KeptSummary kept(summary_slots(shape_.variables));
  for (Index slot = 0; slot < std::ssize(kept); ++slot) kept[slot] = summary[slot * count() + lane];
  return kept;
}

void Lanes::put(double* summary, Index lane, const KeptSummary& kept) const {
  for (Index slot = 0; slot < summary_slots(shape_.variables); ++slot) {
    summary[slot * count() + lane] = kept.empty() ? 0 : kept[slot];
  }
}

KeptSummary Lanes::merged(const KeptSummary& a, const KeptSummary& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  put(first_.data(), 0, a);
  put(second_.data(), 0, b);
  merge(first_.data(), first_.data(), second_.data());
  return take(first_.data(), 0);
}

void Lanes::solve(const double* summary) {
  kernels_.solve_lanes(solved_ = summary, rules_, results_.data(), scratch_.data());
}

void Lanes::solve(const KeptSummary& kept) {
  put(first_.data(), 0, kept);
  solve(first_.data());
}

void Lanes::write(Index lane, Index fit, Index least_observations, Index least_rows) const {
  const Index lanes = count(), p = pooled_.predictors(), columns = pooled_.reported();
  const auto observations = static_cast<Index>(solved_[observations_slot * lanes + lane]);
  const auto rows = static_cast<Index>(solved_[rows_slot * lanes + lane]);
  if (observations < least_observations || rows < least_rows) {
    return write_unfitted(out_, fit, pooled_, observations);
  }
  const auto result = [&](Index slot) { return results_[slot * lanes + lane]; };
  const auto rank = static_cast<std::int32_t>(result(rank_slot));
  out_.sums[fit] = {.rss = result(rss_slot),
                    .explained = result(explained_slot),
                    .total = result(total_slot),
                    .rmse = result(rmse_slot),
                    .log_weights = solved_[log_weights_slot * lanes + lane],
                    .intercept_correction = result(correction_slot),
                    .observations = observations,
                    .rank = rank,
                    .root_exponent = static_cast<std::int16_t>(result(root_exponent_slot)),
                    .perfect = result(perfect_slot) != 0,
                    .nearly_aliased = result(nearly_aliased_slot) != 0};
  double* coefficients = out_.coefficients.data() + fit * columns;
  double* errors = out_.standard_errors.data() + fit * columns;
  if (rank == columns) {
    for (Index k = 0; k < p; ++k) {
      coefficients[k] = result(estimates_slot + k);
      errors[k] = result(estimates_slot + p + k);
    }
    return;
  }
  const bool wants_basic = !out_.basic_coefficients.empty();
  if (wants_basic) std::fill_n(&out_.basic_coefficients[fit * columns], columns, not_a_number);
  for (double* values : {coefficients, errors}) std::fill_n(values, columns, not_a_number);
  for (Index k = 0; k < p; ++k) {
    const Index place = pooled_.map.reported(k);
    if (wants_basic) out_.basic_coefficients[fit * columns + place] = result(estimates_slot + k);
    out_.constraints[fit * columns + place] = result(estimates_slot + 2 * p + k);
    if (result(estimates_slot + 3 * p + k) != 0) continue;
    coefficients[place] = result(estimates_slot + k);
    errors[place] = result(estimates_slot + p + k);
  }
}

void limit_to_memory(Team& team, const RecordShape& shape, Index summaries) {
  if (shape.variables < many_variables) return;
  const Index slots =
      (summaries + 2) * summary_slots(shape.variables) + lane_scratch_slots(shape.variables);
  const auto bytes = static_cast<double>(slots * team.kernels().lanes) * sizeof(double);
  // The other half is for the data and the results.
  team.limit_threads(static_cast<int>(std::clamp(memory_limit() / 2 / bytes, 1.0, 1e6)));
}

void require_room(const PanelFits& out, Index fits, const Factorization& pooled) {
  bool suits = std::ssize(out.sums) == fits;
  suits &=
      out.basic_coefficients.empty() || out.basic_coefficients.size() == out.coefficients.size();
  for (const auto& matrix : {out.coefficients, out.standard_errors, out.constraints}) {
    suits &= std::ssize(matrix) == fits * pooled.reported();
  }
  if (!suits) throw std::invalid_argument("the results need a row for each fit");
}

const double* basic_coefficients_of(const PanelFits& fits, Index fit, const Factorization& pooled) {
  const bool has_aliases = fits.sums[fit].rank < pooled.reported();
  if (has_aliases && fits.basic_coefficients.empty()) {
    throw std::invalid_argument("a fit with aliased columns needs its basic_coefficients");
  }
  return (has_aliases ? fits.basic_coefficients : fits.coefficients).data() +
         fit * pooled.reported();
}

void write_unfitted(const PanelFits& out, Index fit, const Factorization& pooled,
                    Index observations) {
  const Index predictors = pooled.reported();
  constexpr double none = not_a_number;
  out.sums[fit] = {none, none, none, none, none, none, observations, FitSums::not_fitted, 0};
  std::fill_n(out.coefficients.data() + fit * predictors, predictors, none);
  std::fill_n(out.standard_errors.data() + fit * predictors, predictors, none);
}

}  // namespace gramian::detail
