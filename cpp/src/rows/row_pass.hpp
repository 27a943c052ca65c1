#pragma once

#include <span>
#include <variant>

#include "gramian/errors.hpp"
#include "pack/pass.hpp"
#include "solve/factorization.hpp"

namespace gramian::detail {

// A multiple of every kernel set's product tile.
constexpr Index row_block_rows = 240;

inline PackingRules packed_as_fitted(const Factorization& factorization,
                                     Reading reading = Reading::everything) {
  PackingRules rules{*factorization.moments->layout, factorization.moments->scaling, Missing::drop,
                     reading};
  rules.fitted_levels = &factorization.moments->tally.level_used;
  rules.keeps_roundings = factorization.has_tiny_residuals();
  return rules;
}

/// A pass over the fit's own rows, which throws if they have changed.
template <class MakeConsumer, class Merge>
void pass_over_fitted_rows(Team& team, const Factorization& factorization, const Source& source,
                           const PackingRules& rules, Grain grain, MakeConsumer make_consumer,
                           Merge merge) {
  const Tally& fitted = factorization.moments->tally;
  try {
    const Tally now = pass_over(team, source, rules, grain, make_consumer, merge, fitted.rows.read);
    const bool same_values = now.checksum == fitted.checksum || fitted.checksum == unchecked_rows;
    if (source.is_external() || (same_values && now.rows.read == fitted.rows.read)) return;
  } catch (const DataError&) {
    // These rows passed every check before.
  }
  throw StaleDataError();
}

/// What the values of the fit's own rows show of their rounding, from a sample if need be.
inline std::vector<Digits> digits_of(Team& team, const Factorization& factorization,
                                     const Source& source) {
  if (!factorization.moments->digits.empty()) return factorization.moments->digits;
  try {
    return sample_digits(team.kernels(), source, *factorization.moments->layout);
  } catch (const DataError&) {
    // These rows passed every check before.
    throw StaleDataError();
  }
}

/// Calls each thread's make_writer()(block) on the fit's own rows.
template <class MakeWriter>
void write_fitted_rows(Team& team, const Factorization& factorization, const Source& source,
                       const PackingRules& rules, MakeWriter make_writer) {
  struct Writer {
    decltype(make_writer()) write;

    void add(const Block& block) { write(block); }
    std::monostate finish() { return {}; }
  };
  pass_over_fitted_rows(
      team, factorization, source, rules, {row_block_rows}, [&] { return Writer{make_writer()}; },
      [](std::monostate) {});
}

/// A block's codes for one of the source's keys. Throws unless each is below `count`.
inline const std::int32_t* codes_of(const Block& block, std::size_t key, Index count) {
  if (key >= block.keys.size() ||
      code_count({block.keys[key], static_cast<std::size_t>(block.rows)}) >
          std::max<Index>(count, 1)) {
    throw std::invalid_argument(
        "each batch needs the source's keys, with codes below their counts");
  }
  return block.keys[key];
}

/// Writes value(row) for each of the block's rows that is kept, and NaN for the others.
template <class Value>
void write_rows(std::span<double> out, const Block& block, Value value) {
  if (out.empty()) return;
  if (block.first_row + block.rows > std::ssize(out)) {
    throw std::invalid_argument("an output is shorter than the source");
  }
  double* __restrict to = out.data() + block.first_row;
  const double* keep = block.keep;
  for (Index row = 0, rows = block.rows; row < rows; ++row) {
    const double result = value(row);
    to[row] = keep[row] != 0 ? result : not_a_number;
  }
}

}  // namespace gramian::detail
