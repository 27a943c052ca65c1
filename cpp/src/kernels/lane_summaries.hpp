// Summaries of rows, one to a lane. They only ever grow, by the update of Chan, Golub and LeVeque:
// with d the difference of the means, C = C_a + C_b + w_a w_b / (w_a + w_b) d d'.
#pragma once

#include "kernels/lane_fits.hpp"
#include "kernels/wide.hpp"

namespace gramian::detail {
namespace {

struct LaneSummary {
  Vec* slots;
  Index variables;

  LaneSummary(const double* memory, Index count)
      : slots(reinterpret_cast<Vec*>(const_cast<double*>(memory))), variables(count) {}

  Wide& weight() const { return *reinterpret_cast<Wide*>(slots + weight_slot); }
  Vec* units() const { return slots + units_slot; }
  Wide* means() const { return reinterpret_cast<Wide*>(units() + variables); }
  Wide* cross() const { return means() + variables; }
};

constexpr uint64_t exponent_step = uint64_t{1} << 52;

/// The power of 2^128 that is nearest to the value.
GRAMIAN_INLINE Vec unit_of(Vec value) {
  const Vec size = larger(magnitude(value), broadcast(0x1p-896));
  const Bits bits = Bits(size < 0x1p896 ? size : broadcast(0x1p896));
  return Vec(((bits + 65 * exponent_step) & (0xf80 * exponent_step)) - exponent_step);
}

GRAMIAN_INLINE Vec per(Vec unit) { return Vec(2046 * exponent_step - Bits(unit)); }

/// Copies `from` to `spare` in the larger of its own units and the other's. Seldom needed.
__attribute__((noinline)) void rescale(LaneSummary from, LaneSummary other, LaneSummary spare) {
  const Index m = from.variables;
  const auto ratio = [&](Index slot) {
    return from.slots[slot] * per(larger(from.slots[slot], other.slots[slot]));
  };
  const Vec weight_ratio = ratio(weight_unit_slot);
  spare.weight() = scaled(from.weight(), weight_ratio);
  for (Index i = 0, entry = 0; i < m; ++i) {
    const Vec own = ratio(units_slot + i);
    spare.means()[i] = scaled(from.means()[i], own);
    for (Index j = i; j < m; ++j, ++entry) {
      spare.cross()[entry] =
          scaled(from.cross()[entry], weight_ratio * own * ratio(units_slot + j));
    }
  }
  for (Index slot = 0; slot < weight_unit_slot; ++slot) spare.slots[slot] = from.slots[slot];
  spare.slots[weight_unit_slot] =
      larger(from.slots[weight_unit_slot], other.slots[weight_unit_slot]);
  for (Index j = 0; j < m; ++j) spare.units()[j] = larger(from.units()[j], other.units()[j]);
}

/// `from` itself if its units are large enough for the other's values, or else `spare`.
GRAMIAN_INLINE LaneSummary in_common_units(LaneSummary from, LaneSummary other, LaneSummary spare) {
  const Index m = from.variables;
  Flags too_small = from.slots[weight_unit_slot] < other.slots[weight_unit_slot];
  for (Index j = 0; j < m; ++j) too_small |= from.units()[j] < other.units()[j];
  if (!any(too_small)) return from;
  rescale(from, other, spare);
  return spare;
}

/// Both are in a's units. `to` may be `a`. A single row has no cross-products to read.
template <bool Single>
GRAMIAN_INLINE void pool(LaneSummary to, LaneSummary a, LaneSummary b, Wide* differences) {
  const Index m = a.variables;
  for (Index slot = 0; slot < weight_unit_slot; ++slot) {
    to.slots[slot] = a.slots[slot] + b.slots[slot];
  }
  const Wide weight_a = a.weight(), weight_b = b.weight(), weight = weight_a + weight_b;
  to.slots[weight_unit_slot] = a.slots[weight_unit_slot];
  to.weight() = weight;

  // The mean moves from the heavier side's, so that a far row of no weight costs it no digits.
  const Flags from_b = weight_b.high > weight_a.high;
  const Wide share = choose(from_b, weight_a, weight_b) * reciprocal(weight, weight.high > 0);
  const Wide step = choose(from_b, -share, share);
  const Wide joint_weight = share * choose(from_b, weight_b, weight_a);
  for (Index j = 0; j < m; ++j) {
    const Wide mean_a = a.means()[j], mean_b = b.means()[j];
    differences[j] = mean_b - mean_a;
    to.means()[j] = choose(from_b, mean_b, mean_a) + differences[j] * step;
    to.units()[j] = a.units()[j];
  }
  const Wide *cross_a = a.cross(), *cross_b = b.cross();
  Wide* cross = to.cross();
  for (Index i = 0; i < m; ++i) {
    const Wide weighted = differences[i] * joint_weight;
    for (Index j = i; j < m; ++j) {
      const Wide within = Single ? *cross_a++ : *cross_a++ + *cross_b++;
      *cross++ = within + weighted * differences[j];
    }
  }
}

GRAMIAN_INLINE Wide* after_summary(double* scratch, Index variables) {
  return reinterpret_cast<Wide*>(scratch + summary_slots(variables) * lanes);
}

GRAMIAN_INLINE void add_rows(double* to, const double* from, const double* const* records,
                             const RecordShape& shape, Index m, double* scratch) {
  const auto field = [&](Index place) {
#define GRAMIAN_FIELD(i) records[i][place]
    return Vec{GRAMIAN_EACH_LANE(GRAMIAN_FIELD)};
#undef GRAMIAN_FIELD
  };
  const Vec response = field(m - 1);
  const Flags kept = response == response;
  const auto field_or = [&](Index place, double absent) {
    return kept ? (place ? field(place) : broadcast(absent)) : Vec{};
  };
  const LaneSummary row(scratch, m);
  const Vec weight = field_or(shape.weight, 1), copies = field_or(shape.frequency, 1);
  row.slots[rows_slot] = count_of(kept);
  row.slots[observations_slot] = copies;
  row.slots[log_weights_slot] = field_or(shape.log_weight, 0) * copies;
  row.slots[weight_unit_slot] = unit_of(weight);
  for (Index j = 0; j < m; ++j) {
    row.means()[j] = {kept ? field(j) : Vec{}};
    row.units()[j] = unit_of(row.means()[j].high);
  }
  const LaneSummary before = in_common_units({from, m}, row, {to, m});
  row.weight() = Wide{weight * per(before.slots[weight_unit_slot])} * Wide{copies};
  for (Index j = 0; j < m; ++j) row.means()[j].high *= per(before.units()[j]);
  pool<true>({to, m}, before, row, after_summary(scratch, m));
}

void add_lane_rows(double* to, const double* from, const double* const* records,
                   const RecordShape& shape, double* scratch) {
  constexpr int most_unrolled = 8;
  if (shape.variables > most_unrolled)
    return add_rows(to, from, records, shape, shape.variables, scratch);
  with_constant<most_unrolled>(
      shape.variables, [&](auto m) { add_rows(to, from, records, shape, m.value, scratch); });
}

void merge_lanes(double* to, const double* a, const double* b, Index m, double* scratch) {
  const LaneSummary first = in_common_units({a, m}, {b, m}, {to, m});
  const LaneSummary second = in_common_units({b, m}, first, {scratch, m});
  pool<false>({to, m}, first, second, after_summary(scratch, m));
}

}  // namespace
}  // namespace gramian::detail
