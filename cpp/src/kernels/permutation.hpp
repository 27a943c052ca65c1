// A keyed permutation of row numbers: a Feistel network on pairs of digits in base `side`.
#pragma once

#include "kernels/simd.hpp"

namespace gramian::detail {
namespace {

GRAMIAN_INLINE Bits stirred(Bits digit, Bits other, uint64_t key, Bits side) {
  Bits hash = (other + key) * 0x9e3779b97f4a7c15;
  hash = (hash ^ (hash >> 32)) * 0xbf58476d1ce4e5b9;
  const Bits excess = digit + (multiply_lows(hash >> 32, side) >> 32) - side;
  return excess + (side & -(excess >> 63));
}

/// Of whole numbers below 2^50.
GRAMIAN_INLINE Vec remainder_of(Vec value, double divisor) {
  const Vec rest = value - ((value * (1 / divisor) + 0x1p52) - 0x1p52) * divisor;
  return rest < 0 ? rest + divisor : rest;
}

GRAMIAN_INLINE Vec as_doubles(Bits x) { return Vec(x | Bits(broadcast(0x1p52))) - 0x1p52; }
GRAMIAN_INLINE Bits as_wholes(Vec x) { return Bits(x + 0x1p52) ^ Bits(broadcast(0x1p52)); }

/// Each step goes over all the vectors, since one alone would wait on every multiplication.
template <int Count>
GRAMIAN_INLINE void encipher(Vec* numbers, const Permutation& permutation) {
  const Bits side = uint64_t(permutation.side) + Bits{};
  const auto base = double(permutation.side);
  Bits a[Count], b[Count];
  for (int v = 0; v < Count; ++v) {
    const Vec low = remainder_of(numbers[v], base);
    a[v] = as_wholes((numbers[v] - low) * (1 / base));
    b[v] = as_wholes(low);
  }
  for (Index round = 0; round < permutation.rounds; round += 2) {
    for (int v = 0; v < Count; ++v) a[v] = stirred(a[v], b[v], permutation.keys[round], side);
    for (int v = 0; v < Count; ++v) b[v] = stirred(b[v], a[v], permutation.keys[round + 1], side);
  }
  for (int v = 0; v < Count; ++v) numbers[v] = as_doubles(a[v]) * base + as_doubles(b[v]);
}

void permute_rows(int32_t* to, const Permutation& permutation, Index begin, Index end,
                  Index modulus) {
  constexpr int together = 8;
  const auto count = double(permutation.count);
  for (Index row = begin; row < end;) {
    Vec images[together];
    for (int v = 0; v < together; ++v) {
      const Vec numbers = as_doubles(lane_numbers() + uint64_t(row + v * lanes));
      images[v] = numbers < count ? numbers : Vec{};
    }
    encipher<together>(images, permutation);
    for (int v = 0; v < together && row < end; ++v, row += lanes) {
      // An image past the last row goes through again, which keeps the map one to one.
      while (any(images[v] >= count)) {
        Vec again = images[v];
        encipher<1>(&again, permutation);
        images[v] = images[v] >= count ? again : images[v];
      }
      const auto parts = __builtin_convertvector(remainder_of(images[v], double(modulus)),
                                                 VectorOf<int32_t>::type);
      if (row + lanes <= end) {
        store(to + row, parts);
      } else {
        for (Index i = 0; row + i < end; ++i) to[row + i] = parts[i];
      }
    }
  }
}

}  // namespace
}  // namespace gramian::detail
