// The lane kernels, with their memory.
#pragma once

#include <array>

#include "grouped/slab.hpp"

namespace gramian::detail {

/// The record that each lane takes next.
using LaneRecords = std::array<const double*, max_lanes>;

/// One lane's summary, put by.
using KeptSummary = std::vector<double>;

/// What the fits of a panel take from the fit of all the rows.
struct Pooled {
  /// Reads a sample of the rows, unless the fit has done so: a group may be in doubt of its rank
  /// where the whole table is not.
  Pooled(Team& team, const Factorization& whole, const Source& fitted_rows);

  const Factorization& factorization;
  std::vector<Digits> digits;
  RankRule rule;
  std::vector<double> storage_shares, most_roundings;
  std::vector<char> is_kept;
};

/// One thread's workbench. A summary is `size()` doubles, and has a fit's rows in each lane.
class Lanes {
 public:
  Lanes(Team& team, const Pooled& pooled, const PanelFits& out, double sum_error = exact_sum_error);

  Index count() const { return kernels_.lanes; }
  Index size() const { return summary_slots(shape_.variables) * count(); }
  void clear(double* summary) const { std::fill_n(summary, size(), 0); }

  /// `to` may be `from`.
  void add(double* to, const double* from, const LaneRecords& records);

  /// `to` may be `a`.
  void merge(double* to, const double* a, const double* b) {
    kernels_.merge_lanes(to, a, b, shape_.variables, scratch_.data());
  }

  /// Of one stretch of the slab for each of the first lanes. It stands until the next call.
  const double* summarize(const Slab& slab, std::span<const Positions> stretches);

  KeptSummary take(const double* summary, Index lane) const;

  /// An empty one is of no rows.
  void put(double* summary, Index lane, const KeptSummary& kept) const;

  KeptSummary merged(const KeptSummary& a, const KeptSummary& b);

  /// `summary` must stand until its lanes are written.
  void solve(const double* summary);
  void solve(const KeptSummary& kept);

  /// Writes a lane of the last solve as a fit, or as none if it has too few observations or rows.
  void write(Index lane, Index fit, Index least_observations = 1, Index least_rows = 1) const;

 private:
  Team& team_;
  const Kernels& kernels_;
  RecordShape shape_;
  const PanelFits& out_;
  const Factorization& pooled_;
  LaneRules rules_;
  Buffer<double> first_, second_, results_, scratch_;
  const double* solved_ = nullptr;
};

/// Lowers the team's threads until each has memory for its Lanes and this many more summaries.
void limit_to_memory(Team& team, const RecordShape& shape, Index summaries);

/// Throws std::invalid_argument unless there is room for exactly this many fits.
void require_room(const PanelFits& out, Index fits, const Factorization& pooled);

/// Those that give a fit's fitted values, with NaN for its aliased columns alone.
const double* basic_coefficients_of(const PanelFits& fits, Index fit, const Factorization& pooled);

void write_unfitted(const PanelFits& out, Index fit, const Factorization& pooled,
                    Index observations);

}  // namespace gramian::detail
