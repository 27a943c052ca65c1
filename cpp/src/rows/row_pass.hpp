#pragma once

#include <limits>
#include <span>
#include <variant>

#include "gramian/errors.hpp"
#include "pack/pass.hpp"
#include "solve/factor.hpp"

namespace gramian::detail {

// A multiple of every kernel set's product tile.
constexpr Index row_block_rows = 240;

inline PackingRules packed_as_fitted(const Factor& factor, Reading reading = Reading::everything) {
  return {*factor.moments->layout, factor.moments->scaling, Missing::drop, reading};
}

template <class MakeConsumer, class Merge>
Tally pass_over(Team& team, const Source& source, const PackingRules& rules,
                MakeConsumer make_consumer, Merge merge) {
  Tally tally(rules.layout);
  source.read([&](std::span<const Batch> batches) {
    const RowRange range(batches);
    const Cuts cuts(range.rows(), rules.layout, {row_block_rows});
    tally.merge(run_pass(team, range, rules, cuts, make_consumer, merge));
  });
  return tally;
}

/// A consumer that only writes rows.
template <class Write>
struct RowWriter {
  Write write;

  void add(const Block& block) { write(block); }
  std::monostate finish() { return {}; }
};

/// Calls each thread's make_writer()(block) on the fit's own rows, and throws if they have changed.
template <class MakeWriter>
void pass_over_fitted_rows(Team& team, const Factor& factor, const Source& source,
                           const PackingRules& rules, MakeWriter make_writer) {
  const Tally& fitted = factor.moments->tally;
  const StaleDataError stale(
      "the data has changed since it was fitted; fit it again, or fit a copy that will not change");
  const auto make_consumer = [&] {
    const auto checked = [&, write = make_writer()](const Block& block) mutable {
      if (block.first_row + block.rows > fitted.rows.read) throw stale;
      write(block);
    };
    return RowWriter<std::remove_const_t<decltype(checked)>>{checked};
  };
  try {
    const Tally now = pass_over(team, source, rules, make_consumer, [](std::monostate) {});
    if (now.checksum == fitted.checksum && now.rows.read == fitted.rows.read) return;
  } catch (const DataError&) {
    // These rows passed every check before.
  }
  throw stale;
}

/// Writes value(row) for each of the block's rows that is kept, and NaN for the others.
template <class Value>
void write_rows(std::span<double> out, const Block& block, Value value) {
  if (out.empty()) return;
  if (block.first_row + block.rows > std::ssize(out)) {
    throw std::invalid_argument("an output is shorter than the source");
  }
  double* to = out.data() + block.first_row;
  const double* keep = block.keep;
  for (Index row = 0, rows = block.rows; row < rows; ++row) {
    const double result = value(row);
    to[row] = keep[row] != 0 ? result : std::numeric_limits<double>::quiet_NaN();
  }
}

}  // namespace gramian::detail
