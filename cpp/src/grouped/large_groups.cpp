#include "grouped/large_groups.hpp"

#include <atomic>

#include "gramian/parts.hpp"
#include "rows/exact_scaling.hpp"
#include "rows/split_sums.hpp"

namespace gramian::detail {
namespace {

// Centring a group's sums may cancel 20 of their 100 bits. A lane's own centring loses half as
// many.
constexpr double least_centred_share = 0x1p-20, sum_error = exact_sum_error * 0x1p10;

/// Whether the groups have rows enough to pay for each one's sums, and for its rows that wait in
/// the Splitter. Those may take 16 MB a thread, or 64 bytes for each row of the table.
bool are_large(Groups groups, Index width) {
  if (groups.count < 1) return false;
  const Index mean_rows = std::ssize(groups.codes) / groups.count;
  return mean_rows >= std::max<Index>({2 * width, 2048 / width, 96}) &&
         (mean_rows >= 8 * width || groups.count * width <= 1 << 15);
}

/// A lane's units must be powers of four.
Scaling with_even_exponents(Scaling scaling) {
  for (std::size_t j = 0; j < scaling.scale.size(); ++j) {
    if (std::ilogb(scaling.scale[j]) % 2 == 0) continue;
    scaling.scale[j] *= 2;
    scaling.shift[j] *= 2;
  }
  return scaling;
}

/// Sums that are too small to trust may have underflowed, unless the whole row of them is zero.
bool is_well_scaled(const Layout& layout, const SymmetricMatrix& cross) {
  for (Index i = 0; i < layout.width; ++i) {
    if (is_safe(cross(i, i).high)) continue;
    for (Index j = 0; j < layout.width; ++j) {
      if (cross(i, j).high != 0) return false;
    }
  }
  return true;
}

/// Nothing if the sums are too coarse.
std::optional<KeptSummary> centred(const Factorization& pooled, const Scaling& scaling,
                                   const PartSums& part, const SymmetricMatrix& cross) {
  const Layout& layout = *pooled.moments->layout;
  const ColumnMap& map = pooled.map;
  const Index first = pooled.intercept(), variables = map.size() - first;
  const DoubleDouble weight = cross(0, 0);
  if (!is_safe(weight.high) || !is_well_scaled(layout, cross)) return std::nullopt;

  KeptSummary summary(units_slot);
  summary[rows_slot] = static_cast<double>(part.rows);
  summary[observations_slot] = part.observations;
  summary[log_weights_slot] = part.log_weights.rounded();
  summary[weight_unit_slot] = 1 / scaling.weight_scale;
  summary[weight_slot] = weight.high;
  summary[weight_slot + 1] = weight.low;
  const auto append = [&](DoubleDouble value) {
    summary.insert(summary.end(), {value.high, value.low});
  };

  std::vector<DoubleDouble> sums(variables), means(variables);
  std::vector<char> varies(variables);
  for (Index i = 0; i < variables; ++i) {
    summary.push_back(1 / scaling.scale[layout.packed_column(map.lead(first + i))]);
  }
  for (Index i = 0; i < variables; ++i) {
    for (const auto [column, sign] : map[first + i]) sums[i] += cross(0, column).scaled(sign);
    means[i] = sums[i] / weight;
    const DoubleDouble squares = map.product(first + i, first + i, cross);
    const double share = (squares - sums[i] * means[i]).high / squares.high;
    const Index lead = map.lead(first + i);
    const DoubleDouble mean = means[i] + (lead < layout.dense ? scaling.shift[lead] : 0);
    // A shift away from zero may have rounded the differences away.
    varies[i] = share > 16 * exact_sum_error || std::abs(mean.high) < std::abs(means[i].high) / 2;
    if (varies[i] && !(share >= least_centred_share)) return std::nullopt;
    append(mean);
  }
  for (Index i = 0; i < variables; ++i) {
    for (Index j = i; j < variables; ++j) {
      append(varies[i] && varies[j] ? map.product(first + i, first + j, cross) - sums[i] * means[j]
                                    : 0);
    }
  }
  return summary;
}

/// Whether the fit is so nearly perfect or collinear that those 20 bits could show.
bool needs_every_bit(const FitSums& sums) {
  return sums.nearly_aliased || (sums.observations > sums.rank && sums.rss < 0x1p-40 * sums.total);
}

}  // namespace

bool fit_large_groups(Team& team, const Pooled& whole, const Source& fitted_rows, Groups groups,
                      const PanelFits& out) {
  const Factorization& pooled = whole.factorization;
  const Layout& layout = *pooled.moments->layout;
  if (!are_large(groups, layout.width)) return false;

  const Scaling scaling = with_even_exponents(exact_scaling(team, pooled, fitted_rows));
  const GramPlan plan(team.kernels(), layout, true);
  const std::vector<PartSums> parts =
      sum_by_part(team, pooled, KeyedSource(fitted_rows, {groups.codes}, {groups.count}),
                  {.rows = std::ssize(groups.codes), .k = groups.count, .tallies_weights = true},
                  plan, scaling);

  const Index lanes = team.kernels().lanes;
  std::atomic<bool> suits = true;
  team.for_each(ceil_div(groups.count, lanes), groups.count * layout.width >= 256, [&](Index task) {
    Team alone({1, team.isa()});
    Lanes solver(alone, whole, out, sum_error);
    Buffer<double> summaries(solver.size());
    SymmetricMatrix cross(layout.width);
    const Index first = task * lanes, count = std::min(lanes, groups.count - first);
    for (Index lane = 0; lane < count; ++lane) {
      const PartSums& part = parts[first + lane];
      if (part.rows == 0) continue;
      plan.unpack(alone, part.sums, cross);
      const std::optional<KeptSummary> summary = centred(pooled, scaling, part, cross);
      if (!summary) suits = false;
      if (!suits) return;
      solver.put(summaries.data(), lane, *summary);
    }
    solver.solve(summaries.data());
    for (Index lane = 0; lane < count; ++lane) {
      solver.write(lane, first + lane);
      if (needs_every_bit(out.sums[first + lane])) suits = false;
    }
  });
  return suits;
}

}  // namespace gramian::detail
