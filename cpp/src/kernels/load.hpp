// Reads the caller's memory: casts, transposes, checksums, checks and shifts in one sweep.
#pragma once

#include "kernels/prefetch.hpp"

namespace gramian::detail {
namespace {

void make_row_keys(uint64_t* keys, Index first_row, Index rows) {
  constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  Bits counter = (lane_numbers() + uint64_t(first_row + 1)) * golden_ratio;
  for (Index row = 0; row < rows; row += lanes) {
    // Keys linear in the row would let the changes made by a shuffle cancel.
    store(keys + row, counter ^ multiply_halves(counter));
    counter += lanes * golden_ratio;
  }
}

/// Takes every vector of raw values. The checksum is the NH hash of each value under a key made
/// from its row and column: any change or move alters it, but for a chance near 2^-32.
struct Sink {
  Bits checksum{};
  Bits not_finite{};

  GRAMIAN_INLINE void take(Vec raw, const Target& target, Index row, Bits row_keys,
                           Bits counted = ~Bits{}) {
    checksum += multiply_halves(Bits(raw) ^ row_keys ^ target.key) & counted;
    not_finite |= Bits(raw - raw);
    store(target.to + row, mul_add(raw, broadcast(target.scale), broadcast(-target.shift)));
  }
};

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

#if defined(__AVX512F__)
// Below this many columns, a masked transpose costs more than reading lane by lane.
constexpr Index fewest_transposed = 3;

/// Reads `count` values and touches no byte beyond them.
template <class T>
GRAMIAN_INLINE Vec read_some_adjacent(const char* from, Index count) {
  using Raw = typename VectorOf<T>::type;
  const auto wanted = __mmask8((1 << count) - 1);
  if constexpr (sizeof(T) == 8) {
    return to_doubles<T>(Raw(_mm512_maskz_loadu_epi64(wanted, from)));
  } else if constexpr (sizeof(T) == 4) {
    return to_doubles<T>(Raw(_mm256_maskz_loadu_epi32(wanted, from)));
  } else if constexpr (sizeof(T) == 2) {
    return to_doubles<T>(Raw(_mm_maskz_loadu_epi16(wanted, from)));
  } else {
    return to_doubles<T>(Raw(_mm_cvtsi128_si64(_mm_maskz_loadu_epi8(wanted, from))));
  }
}
#else
constexpr Index fewest_transposed = lanes;

template <class T>
GRAMIAN_INLINE Vec read_some_adjacent(const char* from, Index) {
  return read_adjacent<T>(from);
}
#endif

template <class T>
GRAMIAN_INLINE double read_one(const char* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return __is_same(T, Boolean) ? value != 0 : double(value);
}

/// Loads rows [from, to) of one column by value_at(row), and pads them.
template <class ValueAt>
GRAMIAN_INLINE void load_by_lane(Sink& sink, Target target, Index from, Index to,
                                 const uint64_t* keys, ValueAt value_at) {
  Index row = from;
  for (; row + lanes <= to; row += lanes) {
#define GRAMIAN_VALUE(i) value_at(row + i)
    sink.take(Vec{GRAMIAN_EACH_LANE(GRAMIAN_VALUE)}, target, row, load(keys + row));
#undef GRAMIAN_VALUE
  }
  for (; row < to || row % max_lanes != 0; row += lanes) {
    Vec raw{};
    for (int i = 0; i < lanes && row + i < to; ++i) raw[i] = value_at(row + i);
    const Bits real_rows = Bits(lane_numbers() + uint64_t(row) < uint64_t(to));
    sink.take(raw, target, row, load(keys + row), real_rows);
  }
}

template <class T, bool Whole>
GRAMIAN_INLINE void load_transposed(Sink& sink, const char* data, Index stride, Index ahead,
                                    const Target* targets, Index count, Index rows,
                                    const uint64_t* keys) {
  for (Index row = 0; row < rows; row += lanes) {
    Vec square[lanes];
    GRAMIAN_UNROLL
    for (int i = 0; i < lanes; ++i) {
      const char* from = data + (row + i) * stride;
      fetch_at(from, ahead);
      square[i] = Whole ? read_adjacent<T>(from) : read_some_adjacent<T>(from, count);
    }
    transpose(square);
    const Bits row_keys = load(keys + row);
    GRAMIAN_UNROLL
    for (int j = 0; j < lanes; ++j) {
      if (Whole || j < count) sink.take(square[j], targets[j], row, row_keys);
    }
  }
}

template <class T>
void load_numbers(Sink& total, const Load& job, Index begin, Index rows, const uint64_t* keys) {
  constexpr Index size = sizeof(T);
  Sink sink = total;
  const Index stride = job.stride, ahead = job.fetch_ahead, whole_rows = rows / lanes * lanes;
  const char* data = job.data + begin * stride;

  Index transposed = 0;
  for (; transposed + lanes <= job.count; transposed += lanes) {
    load_transposed<T, true>(sink, data + transposed * size, stride, ahead,
                             job.targets + transposed, lanes, whole_rows, keys);
  }
  if (job.count - transposed >= fewest_transposed) {
    load_transposed<T, false>(sink, data + transposed * size, stride, ahead,
                              job.targets + transposed, job.count - transposed, whole_rows, keys);
    transposed = job.count;
  }

  for (Index j = rows % max_lanes == 0 ? transposed : 0; j < job.count; ++j) {
    const Target target = job.targets[j];
    const char* column = data + j * size;
    Index done = j < transposed ? whole_rows : 0;
    if (stride == size) {
      for (; done < whole_rows; done += lanes) {
        fetch_at(column + done * size, ahead);
        sink.take(read_adjacent<T>(column + done * size), target, done, load(keys + done));
      }
    }
    load_by_lane(sink, target, done, rows, keys,
                 [=](Index row) { return read_one<T>(column + row * stride); });
  }
  total = sink;
}

void load_bits(Sink& total, const Load& job, Index begin, Index rows, const uint64_t* keys) {
  Sink sink = total;
  const Target target = job.targets[0];
  const auto* bytes = reinterpret_cast<const uint8_t*>(job.data);
  const Index first = job.first_bit + begin;
  Index row = 0;
  for (; row + lanes <= rows; row += lanes) {
    const Index bit = first + row;
    const uint64_t window = bytes[bit >> 3] | uint64_t{bytes[(bit + lanes - 1) >> 3]} << 8;
    const Bits lane_bits = (Bits{} + 1) << lane_numbers();
    const Vec raw = ((window >> (bit & 7)) & lane_bits) != 0 ? broadcast(1) : Vec{};
    sink.take(raw, target, row, load(keys + row));
  }
  load_by_lane(sink, target, row, rows, keys, [=](Index at) {
    return double(bytes[(first + at) >> 3] >> ((first + at) & 7) & 1);
  });
  total = sink;
}

GRAMIAN_INLINE double read_half(const char* from) {
  uint16_t bits;
  __builtin_memcpy(&bits, from, sizeof bits);
  const uint64_t size = bits & 0x7fff, sign = uint64_t(bits >> 15) << 63;
  if (size < 0x400) return (sign ? -0x1p-24 : 0x1p-24) * double(size);
  const uint64_t rebias = size >= 0x7c00 ? 0x7ff - 0x1f : 1023 - 15;
  return __builtin_bit_cast(double, sign | ((size << 42) + (rebias << 52)));
}

void load_halves(Sink& sink, const Load& job, Index begin, Index rows, const uint64_t* keys) {
  for (Index j = 0; j < job.count; ++j) {
    const char* column = job.data + begin * job.stride + 2 * j;
    load_by_lane(sink, job.targets[j], 0, rows, keys,
                 [&](Index row) { return read_half(column + row * job.stride); });
  }
}

Digest load_columns(const Load* jobs, Index count, Index begin, Index rows, const uint64_t* keys) {
  // In the order of Type.
  constexpr decltype(&load_bits) loaders[] = {load_numbers<double>,
                                              load_numbers<float>,
                                              load_numbers<int8_t>,
                                              load_numbers<int16_t>,
                                              load_numbers<int32_t>,
                                              load_numbers<int64_t>,
                                              load_numbers<uint8_t>,
                                              load_numbers<uint16_t>,
                                              load_numbers<uint32_t>,
                                              load_numbers<uint64_t>,
                                              load_bits,
                                              load_numbers<Boolean>,
                                              load_halves};
  Sink sink;
  for (Index i = 0; i < count; ++i) loaders[int(jobs[i].type)](sink, jobs[i], begin, rows, keys);
  return {sum_of_lanes(sink.checksum), !any(Vec(sink.not_finite) != 0)};
}

}  // namespace
}  // namespace gramian::detail
