// Sweeps over single packed columns.
#pragma once

#include "kernels/simd.hpp"

namespace gramian::detail {
namespace {

void fill(double* to, double value, Index rows) {
  for (Index i = 0; i < rows; i += lanes) store(to + i, broadcast(value));
}

void multiply(double* to, const double* a, const double* b, Index rows) {
  for (Index i = 0; i < rows; i += lanes) store(to + i, load(a + i) * load(b + i));
}

void multiply_add(double* to, const double* a, double scale, const double* b, double constant,
                  Index rows) {
  for (Index i = 0; i < rows; i += lanes) {
    store(to + i, load(a + i) * scale + (b ? load(b + i) : Vec{}) + constant);
  }
}

void square_root(double* to, const double* from, Index rows) {
  for (Index i = 0; i < rows; i += lanes) store(to + i, root(load(from + i)));
}

void blank(double* values, const double* mask, bool where_set, Index rows) {
  for (Index i = 0; i < rows; i += lanes) {
    const Vec value = load(values + i), missing = broadcast(not_a_number);
    const Flags set = load(mask + i) != 0;
    store(values + i, where_set ? (set ? missing : value) : (set ? value : missing));
  }
}

/// For x >= 0. False for NaN.
GRAMIAN_INLINE Flags is_fractional(Vec x) {
  const Vec capped = x < 0x1p52 ? x : Vec{};
  return (capped + 0x1p52) - 0x1p52 != capped;
}

CodeFaults check_codes(double* codes, double levels, Index rows) {
  Flags missing{}, invalid{};
  for (Index i = 0; i < rows; i += lanes) {
    const Vec code = load(codes + i) < 0 ? broadcast(not_a_number) : load(codes + i);
    missing |= code != code;
    invalid |= (code >= levels) | is_fractional(code);
    store(codes + i, code);
  }
  return {any(missing), any(invalid)};
}

Gaps drop_missing(double* keep, const double* values, Index rows) {
  Flags missing{}, infinite{};
  for (Index i = 0; i < rows; i += lanes) {
    const Vec value = load(values + i);
    store(keep + i, value != value ? Vec{} : load(keep + i));
    missing -= value != value;
    infinite |= magnitude(value) == infinity;
  }
  return {sum_of_lanes(missing), any(infinite)};
}

WeightTotals drop_weightless(double* keep, double* weights, Index rows) {
  Vec kept{}, sum{};
  Flags negative{}, fractional{};
  for (Index i = 0; i < rows; i += lanes) {
    const Vec weight = load(keep + i) != 0 ? load(weights + i) : Vec{};
    const Vec stays = weight != 0 ? broadcast(1) : Vec{};
    store(weights + i, weight);
    store(keep + i, stays);
    kept += stays;
    sum += weight;
    negative |= weight < 0;
    fractional |= is_fractional(weight);
  }
  return {sum_of_lanes(kept), sum_of_lanes(sum), any(negative), any(fractional)};
}

/// Moves the exponent of a positive, normal x into `exponents`, leaving x in [1, 2).
GRAMIAN_INLINE Vec significand(Vec x, Bits& exponents) {
  exponents += (Bits(x) >> 52) - 1023;
  return Vec((Bits(x) << 12 >> 12) | Bits(broadcast(1)));
}

ScaledProduct product_of(const double* values, Index rows) {
  Vec product = broadcast(1);
  Bits exponents{};
  for (Index i = 0; i < rows; i += lanes) {
    const Vec value = load(values + i) != 0 ? load(values + i) : broadcast(1);
    const Flags subnormal = value < 0x1p-1022;
    exponents -= Bits(subnormal) & 64;
    product *= significand(subnormal ? value * 0x1p64 : value, exponents);
  }
  product = significand(product, exponents);
  double total = 1;
  for (int i = 0; i < lanes; ++i) total *= product[i];
  return {total, Index(sum_of_lanes(exponents))};
}

void scale_rows(Columns block, const double* factors) {
  for (Index j = 0; j < block.count; ++j) {
    double* column = block.data + j * block.stride;
    for (Index i = 0; i < block.rows; i += lanes) {
      const Vec factor = load(factors + i);
      store(column + i, factor != 0 ? load(column + i) * factor : Vec{});
    }
  }
}

void to_indices(int32_t* to, const double* from, const double* keep, double dropped, Index rows) {
  for (Index i = 0; i < rows; i += lanes) {
    const Vec index = load(keep + i) != 0 ? load(from + i) : broadcast(dropped);
    store(to + i, __builtin_convertvector(index, VectorOf<int32_t>::type));
  }
}

Extent extent(const double* values, const double* weights, Index rows) {
  Vec low = broadcast(infinity), high = -low, sum{};
  for (Index i = 0; i < rows; i += lanes) {
    const Vec weight = load(weights + i), value = load(values + i);
    const Vec counted = weight != 0 ? value : broadcast(not_a_number);
    low = counted < low ? counted : low;
    high = counted > high ? counted : high;
    sum += value * weight;
  }
  Extent result{low[0], high[0], sum_of_lanes(sum)};
  for (int i = 1; i < lanes; ++i) {
    result.min = low[i] < result.min ? low[i] : result.min;
    result.max = high[i] > result.max ? high[i] : result.max;
  }
  return result;
}

double dot(const double* a, const double* b, Index rows) {
  Vec sum{};
  for (Index i = 0; i < rows; i += lanes) sum += load(a + i) * load(b + i);
  return sum_of_lanes(sum);
}

void multiply_exactly(double* high, double* low, const double* a, const double* b, Index rows) {
  for (Index i = 0; i < rows; i += lanes) {
    const Vec x = load(a + i), y = load(b + i), product = x * y;
    store(high + i, product);
    store(low + i, product_error(x, y, product));
  }
}

}  // namespace
}  // namespace gramian::detail
