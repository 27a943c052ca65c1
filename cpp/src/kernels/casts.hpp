// The caller's types, read as doubles.
#pragma once

#include "kernels/simd.hpp"

namespace gramian::detail {
namespace {

// Plain char is a type of its own, beside both 8-bit integers.
using Boolean = char;

template <class T>
GRAMIAN_INLINE Vec to_doubles(typename VectorOf<T>::type values) {
  if constexpr (__is_same(T, Boolean)) {
    return to_doubles<uint8_t>(VectorOf<uint8_t>::type(values)) != 0 ? broadcast(1) : Vec{};
  }
#if defined(__AVX512F__)
  // GCC would convert these in halves, or lane by lane.
  using Ints = VectorOf<int32_t>::type;
  if constexpr (__is_same(T, float)) return _mm512_maskz_cvtps_pd(0xff, values);
  if constexpr (__is_same(T, int32_t)) return _mm512_maskz_cvtepi32_pd(0xff, __m256i(values));
  if constexpr (sizeof(T) == 2) return to_doubles<int32_t>(__builtin_convertvector(values, Ints));
  if constexpr (sizeof(T) == 1) {
    const __m128i bytes = _mm_cvtsi64_si128((long long)values);
    return to_doubles<int32_t>(
        Ints(T(-1) < 0 ? _mm256_cvtepi8_epi32(bytes) : _mm256_cvtepu8_epi32(bytes)));
  }
#elif defined(__AVX2__)
  if constexpr (__is_same(T, float)) return _mm256_cvtps_pd(values);
  if constexpr (__is_same(T, int32_t)) return _mm256_cvtepi32_pd(__m128i(values));
#endif
  return __builtin_convertvector(values, Vec);
}

template <class T>
GRAMIAN_INLINE Vec read_adjacent(const char* from) {
  return to_doubles<T>(*reinterpret_cast<const typename VectorOf<T>::in_memory*>(from));
}

template <class T>
GRAMIAN_INLINE double read_one(const char* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return __is_same(T, Boolean) ? value != 0 : double(value);
}

GRAMIAN_INLINE double read_half(const char* from) {
  uint16_t bits;
  __builtin_memcpy(&bits, from, sizeof bits);
  const uint64_t size = bits & 0x7fff, sign = uint64_t(bits >> 15) << 63;
  if (size < 0x400) return (sign ? -0x1p-24 : 0x1p-24) * double(size);
  const uint64_t rebias = size >= 0x7c00 ? 0x7ff - 0x1f : 1023 - 15;
  return __builtin_bit_cast(double, sign | ((size << 42) + (rebias << 52)));
}

}  // namespace
}  // namespace gramian::detail
