// One vector type, as wide as the instruction set that this file is being compiled for.
#pragma once

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "kernels/error_free.hpp"
#include "kernels/kernels.hpp"

#define GRAMIAN_INLINE inline __attribute__((always_inline))
// Arrays of vectors stay in registers only if the loops over them are unrolled.
#ifndef GRAMIAN_UNROLL
#define GRAMIAN_UNROLL _Pragma("GCC unroll 32")
#endif

#if defined(__AVX512F__)
#define GRAMIAN_EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#elif defined(__AVX2__)
#define GRAMIAN_EACH_LANE(f) f(0), f(1), f(2), f(3)
#else
#define GRAMIAN_EACH_LANE(f) f(0), f(1)
#endif

namespace gramian::detail {
namespace {

#if defined(__AVX512F__)
constexpr int lanes = 8, registers = 32;
#elif defined(__AVX2__)
constexpr int lanes = 4, registers = 16;
#elif defined(__aarch64__)
constexpr int lanes = 2, registers = 32;
#else
constexpr int lanes = 2, registers = 16;
#endif

template <class T>
struct VectorOf {
  typedef T type __attribute__((vector_size(lanes * sizeof(T))));
  typedef T in_memory __attribute__((vector_size(lanes * sizeof(T)), aligned(1), may_alias));
};

using Vec = VectorOf<double>::type;
using Bits = VectorOf<uint64_t>::type;
using Flags = decltype(Vec{} < Vec{});

constexpr double not_a_number = __builtin_nan("");
constexpr double infinity = __builtin_inf();

template <int N>
struct Constant {
  static constexpr int value = N;
};

/// Calls f(Constant<n>), for n from 1 to Max.
template <int Max, class F>
GRAMIAN_INLINE void with_constant(Index n, F f) {
  if constexpr (Max > 1) {
    if (n < Max) return with_constant<Max - 1>(n, f);
  }
  f(Constant<Max>{});
}

/// Calls f(Constant<n>) for every `Step`th n below `End`.
template <int End, int Step = 1, int First = 0, class F>
GRAMIAN_INLINE void for_each_constant(F f) {
  f(Constant<First>{});
  if constexpr (First + Step < End) for_each_constant<End, Step, First + Step>(f);
}

GRAMIAN_INLINE Index smaller(Index a, Index b) { return a < b ? a : b; }

template <class T>
GRAMIAN_INLINE typename VectorOf<T>::type load(const T* from) {
  return *reinterpret_cast<const typename VectorOf<T>::in_memory*>(from);
}

template <class T>
GRAMIAN_INLINE void store(T* to, typename VectorOf<T>::type value) {
  *reinterpret_cast<typename VectorOf<T>::in_memory*>(to) = value;
}

GRAMIAN_INLINE Vec broadcast(double value) { return value - Vec{}; }

GRAMIAN_INLINE Bits lane_numbers() {
#define GRAMIAN_LANE(i) i
  return Bits{GRAMIAN_EACH_LANE(GRAMIAN_LANE)};
#undef GRAMIAN_LANE
}

/// Stops the compiler from reading `value` from memory again for each use.
GRAMIAN_INLINE Vec in_register(Vec value) {
#if defined(__x86_64__)
  __asm__("" : "+v"(value));
#endif
  return value;
}

/// a * b + c, with one rounding where the hardware can.
GRAMIAN_INLINE Vec mul_add(Vec a, Vec b, Vec c) {
#if defined(__AVX512F__)
  return _mm512_fmadd_pd(a, b, c);
#elif defined(__AVX2__)
  return _mm256_fmadd_pd(a, b, c);
#elif defined(__x86_64__) && defined(__FMA__)
  return _mm_fmadd_pd(a, b, c);
#elif defined(__aarch64__)
  return vfmaq_f64(c, a, b);
#else
  return a * b + c;
#endif
}

GRAMIAN_INLINE Vec product_error(Vec a, Vec b, Vec product) {
  if constexpr (has_fused_multiply_add) return mul_add(a, b, -product);
  return split_product_error(a, b, product);
}

/// (high, low) += a * (b_high + b_low), leaving `low` to grow.
GRAMIAN_INLINE void add_product(Vec& high, Vec& low, Vec a, Vec b_high, Vec b_low) {
  const Vec product = a * b_high;
  Vec error;
  high = two_sum(high, product, error);
  low += mul_add(a, b_low, product_error(a, b_high, product)) + error;
}

/// Adds a * b to a sum that dwarfs it, and returns the part that rounding left out. The step that
/// the sum takes is then exact, so this is four operations where add_product takes ten.
///
/// A sum is large enough if it starts from three times a bound on its partial sums, such as |a||b|.
GRAMIAN_INLINE Vec add_to_larger(Vec& sum, Vec a, Vec b) {
  const Vec before = sum;
  sum = mul_add(a, b, before);
  const Vec step = sum - before;
  if constexpr (has_fused_multiply_add) return mul_add(a, b, -step);
  return (a * b - step) + product_error(a, b, a * b);
}

/// The products of the lanes' low halves.
GRAMIAN_INLINE Bits multiply_lows(Bits a, Bits b) {
#if defined(__AVX512F__)
  return Bits(_mm512_maskz_mul_epu32(0xff, __m512i(a), __m512i(b)));
#elif defined(__AVX2__)
  return Bits(_mm256_mul_epu32(__m256i(a), __m256i(b)));
#elif defined(__x86_64__)
  return Bits(_mm_mul_epu32(__m128i(a), __m128i(b)));
#elif defined(__aarch64__)
  return Bits(vmull_u32(vmovn_u64(uint64x2_t(a)), vmovn_u64(uint64x2_t(b))));
#else
  return (a & 0xffffffff) * (b & 0xffffffff);
#endif
}

/// The two halves of each lane multiplied together.
GRAMIAN_INLINE Bits multiply_halves(Bits x) { return multiply_lows(x, x >> 32); }

GRAMIAN_INLINE Vec root(Vec x) {
#if defined(__AVX512F__)
  return _mm512_maskz_sqrt_pd(0xff, x);
#elif defined(__AVX2__)
  return _mm256_sqrt_pd(x);
#else
  return Vec{__builtin_sqrt(x[0]), __builtin_sqrt(x[1])};
#endif
}

GRAMIAN_INLINE Vec magnitude(Vec x) { return Vec(Bits(x) & (~uint64_t{0} >> 1)); }

template <class V>
GRAMIAN_INLINE auto sum_of_lanes(V x) {
  auto sum = x[0];
  GRAMIAN_UNROLL
  for (int i = 1; i < lanes; ++i) sum += x[i];
  return sum;
}

GRAMIAN_INLINE bool any(Flags flags) {
#if defined(__AVX512F__)
  return _mm512_movepi64_mask(__m512i(flags)) != 0;
#elif defined(__AVX2__)
  return _mm256_movemask_pd(__m256d(flags)) != 0;
#else
  return (flags[0] | flags[1]) != 0;
#endif
}

/// Lane i of the result is lane `index(i)` of a and b end to end.
#if defined(__clang__)
#define GRAMIAN_SHUFFLE(a, b, index) __builtin_shufflevector(a, b, GRAMIAN_EACH_LANE(index))
#else
#define GRAMIAN_SHUFFLE(a, b, index) __builtin_shuffle(a, b, Flags{GRAMIAN_EACH_LANE(index)})
#endif

/// With the vectors end to end, every `Period`th lane from `First` on.
template <int First, int Period, int Last = Period - 1>
GRAMIAN_INLINE Vec every_nth(const Vec (&vectors)[Period]) {
#define GRAMIAN_AT(i) ((i) * Period + First)
#define GRAMIAN_FROM_TWO(i) (GRAMIAN_AT(i) % (2 * lanes))
#define GRAMIAN_FROM_LAST(i) (GRAMIAN_AT(i) / lanes == Last ? lanes + GRAMIAN_AT(i) % lanes : (i))
  if constexpr (Last == 1) {
    return GRAMIAN_SHUFFLE(vectors[0], vectors[1], GRAMIAN_FROM_TWO);
  } else {
    const Vec earlier = every_nth<First, Period, Last - 1>(vectors);
    return GRAMIAN_SHUFFLE(earlier, vectors[Last], GRAMIAN_FROM_LAST);
  }
#undef GRAMIAN_AT
#undef GRAMIAN_FROM_TWO
#undef GRAMIAN_FROM_LAST
}

/// One stage of a transpose: swaps a's lanes that have bit `Step` set with b's that do not.
template <int Step>
GRAMIAN_INLINE void exchange(Vec& a, Vec& b) {
#define GRAMIAN_FIRST(i) ((i) & Step ? lanes + (i) - Step : (i))
#define GRAMIAN_SECOND(i) ((i) & Step ? lanes + (i) : (i) + Step)
  const Vec first = GRAMIAN_SHUFFLE(a, b, GRAMIAN_FIRST);
  b = GRAMIAN_SHUFFLE(a, b, GRAMIAN_SECOND);
  a = first;
#undef GRAMIAN_FIRST
#undef GRAMIAN_SECOND
}

template <int Step = 1>
GRAMIAN_INLINE void transpose(Vec (&square)[lanes]) {
  GRAMIAN_UNROLL
  for (int i = 0; i < lanes; ++i) {
    if (!(i & Step)) exchange<Step>(square[i], square[i + Step]);
  }
  if constexpr (2 * Step < lanes) transpose<2 * Step>(square);
}

/// Lane i of the result is the sum of the lanes of vectors[First + i], or zero past the end.
template <int First, int Span = lanes, int Count>
GRAMIAN_INLINE Vec lane_sums(const Vec (&vectors)[Count]) {
  if constexpr (First >= Count) {
    return Vec{};
  } else if constexpr (Span == 1) {
    return vectors[First];
  } else {
    Vec a = lane_sums<First, Span / 2>(vectors), b = lane_sums<First + Span / 2, Span / 2>(vectors);
    exchange<Span / 2>(a, b);
    return a + b;
  }
}

/// Calls f(Constant<first>) for each `lanes` of `Count` things.
template <int Count, class F>
GRAMIAN_INLINE void for_each_lane_group(F f) {
  for_each_constant<Count, lanes>(f);
}

}  // namespace
}  // namespace gramian::detail
