// A fit of rows that arrive in batches and need not be kept.
#pragma once

#include <cstdint>
#include <vector>

#include "gramian/fit.hpp"

namespace gramian {

/// A running Summary, in O(p^2) space however many rows it has seen.
///
/// Each batch is read once and gets its own shifts and scales, so data may drift far from where it
/// began. Method::automatic is Method::precise here, since a batch cannot be read again should the
/// final fit need more digits. Method::cholesky is faster, but then `fit` may throw AccuracyError.
///
/// A call that throws leaves the accumulator as it was. Like a standard container, it is for one
/// writer at a time: give each thread or shard its own, and merge them.
class Accumulator {
 public:
  /// Rows are numbered on from `first_row`, in error messages and in the checksum that row passes
  /// verify. So a row pass takes the whole data as its source, provided that each merged shard was
  /// told where in it its rows begin.
  ///
  /// Throws what `summarize` would for this design and these options.
  explicit Accumulator(Design design, Options options = {}, std::int64_t first_row = 0);

  /// Adds the source's n rows in O(n p^2). Each call also pays for a merge, so prefer batches of
  /// thousands of rows to single ones. Throws what `summarize` does.
  void update(const Source& batch);

  /// Adds rows that were reduced elsewhere, in O(p^2). Throws std::invalid_argument if the designs
  /// differ.
  void merge(const Accumulator& other);
  void merge(const Summary& other);

  /// The fit of the rows so far, in O(p^3). Throws what `solve` does; more rows may cure that.
  Fit fit() const;
  std::vector<Fit> fit_each() const;

  const Design& design() const { return design_; }
  const Options& options() const { return options_; }
  const Summary& summary() const { return summary_; }

 private:
  Design design_;
  Options options_;
  std::int64_t first_row_;
  Summary summary_;
};

}  // namespace gramian
