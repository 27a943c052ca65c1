// Reads the caller's memory: casts, transposes, checksums, checks and shifts in one sweep.
#pragma once

#include "kernels/casts.hpp"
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
  Vec total{};  ///< Finite only if every value was. A sum that overflows is a harmless false alarm.

  GRAMIAN_INLINE void take(Vec raw, const Target& target, Index row, Bits row_keys,
                           Bits counted = ~Bits{}) {
    checksum += multiply_halves(Bits(raw) ^ row_keys ^ target.key) & counted;
    total += raw;
    store(target.to + row, mul_add(raw, broadcast(target.scale), broadcast(target.addend)));
  }
};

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

/// Loads whole vectors of rows of `Count` adjacent columns. It reads a vector's width of each row.
template <class T, int Count>
GRAMIAN_INLINE void load_transposed(Sink& sink, const char* data, Index stride, Index ahead,
                                    const Target* targets, Index rows, const uint64_t* keys) {
  // As an integer, since it ends past the data.
  auto address = reinterpret_cast<uintptr_t>(data);
  for (Index row = 0; row < rows; row += lanes) {
    Vec square[lanes];
    GRAMIAN_UNROLL
    for (int i = 0; i < lanes; ++i) {
      const auto* from = reinterpret_cast<const char*>(address);
      fetch_at(from, ahead);
      square[i] = read_adjacent<T>(from);
      address += stride;
      // GCC would otherwise keep a counter for each of the addresses, and run out of registers.
      __asm__("" : "+r"(address));
    }
    transpose(square);
    const Bits row_keys = load(keys + row);
    GRAMIAN_UNROLL
    for (int j = 0; j < Count; ++j) sink.take(square[j], targets[j], row, row_keys);
  }
}

/// The same for rows that are only `Period` values apart, which takes fewer reads and shuffles.
template <class T, int Period>
GRAMIAN_INLINE void load_interleaved(Sink& sink, const char* data, Index ahead, const Target* given,
                                     Index count, Index rows, const uint64_t* keys) {
  Target targets[Period];
  for (int j = 0; j < Period; ++j) targets[j] = given[j < count ? j : 0];
  for (Index row = 0; row < rows; row += lanes) {
    Vec mixed[Period];
    GRAMIAN_UNROLL
    for (int i = 0; i < Period; ++i) {
      const char* from = data + (row * Period + i * lanes) * Index{sizeof(T)};
      fetch_at(from, ahead);
      mixed[i] = read_adjacent<T>(from);
    }
    const Bits row_keys = load(keys + row);
    for_each_constant<Period>([&](auto j) __attribute__((always_inline)) {
      if (j.value < count) sink.take(every_nth<j.value>(mixed), targets[j.value], row, row_keys);
    });
  }
}

template <class T>
GRAMIAN_INLINE void load_remaining_rows(Sink& sink, const Load& job, Index j, Index begin,
                                        Index from, Index rows, const uint64_t* keys) {
  const char* column = job.data + begin * job.stride + j * Index{sizeof(T)};
  load_by_lane(sink, job.targets[j], from, rows, keys,
               [=, stride = job.stride](Index row) { return read_one<T>(column + row * stride); });
}

/// Columns that lie side by side in each row, or one column with gaps.
template <class T>
void load_from_rows(Sink& total, const Load& job, Index begin, Index rows, const uint64_t* keys) {
  constexpr Index size = sizeof(T), longest_period = lanes > 2 ? 4 : 2;
  Sink sink = total;
  const Index stride = job.stride, ahead = job.fetch_ahead, count = job.count;
  const char* data = job.data + begin * stride;
  // Reads that run past the last column stop short of the last rows, and so stay within the data.
  const auto rows_for_overrun = [&](Index bytes) {
    const Index spared = bytes == 0 ? 0 : stride >= bytes ? 1 : lanes;
    const Index allowed = smaller(rows, job.rows - begin - spared);
    return allowed > 0 ? allowed / lanes * lanes : 0;
  };

  Index squares = 0, rest_done = 0;
  if (stride > size && stride <= longest_period * size && stride % size == 0 &&
      count * size <= stride) {
    rest_done = rows_for_overrun(stride - count * size);
    with_constant<longest_period - 1>(stride / size - 1, [&](auto skipped) {
      load_interleaved<T, skipped.value + 1>(sink, data, ahead, job.targets, count, rest_done,
                                             keys);
    });
  } else {
    for (; squares + lanes <= count; squares += lanes) {
      load_transposed<T, lanes>(sink, data + squares * size, stride, ahead, job.targets + squares,
                                rows / lanes * lanes, keys);
    }
    // A lone column is read faster lane by lane. A gap of less than a page has no page of its own,
    // so reading into it cannot fault.
    const Index rest = count - squares, gap = stride - count * size;
    if (rest > 1 && gap >= 0 && gap < 4096) {
      rest_done = rows_for_overrun((lanes - rest) * size);
      with_constant<lanes - 1>(rest, [&](auto columns) {
        load_transposed<T, columns.value>(sink, data + squares * size, stride, ahead,
                                          job.targets + squares, rest_done, keys);
      });
    }
  }
  for (Index j = rows % max_lanes == 0 ? squares : 0; j < count; ++j) {
    const Index done = j < squares ? rows / lanes * lanes : rest_done;
    load_remaining_rows<T>(sink, job, j, begin, done, rows, keys);
  }
  total = sink;
}

/// Separate columns with no gaps. Memory delivers faster when several are read abreast.
template <class T>
void load_abreast(Sink& total, const Load* jobs, Index count, Index begin, Index rows,
                  const uint64_t* keys) {
  Sink sink = total;
  Index row = 0;
  const auto load_steps = [&](auto vectors) __attribute__((always_inline)) {
    for (; row + vectors.value * lanes <= rows; row += vectors.value * lanes) {
      Bits row_keys[vectors.value];
      GRAMIAN_UNROLL
      for (int v = 0; v < vectors.value; ++v) row_keys[v] = load(keys + row + v * lanes);
      for (const Load* job = jobs; job != jobs + count; ++job) {
        const Target target = *job->targets;
        const char* first = job->data + (begin + row) * Index{sizeof(T)};
        const Index ahead = job->fetch_ahead;
        GRAMIAN_UNROLL
        for (int v = 0; v < vectors.value; ++v) {
          const char* from = first + v * lanes * sizeof(T);
          if (v * lanes * sizeof(T) % 64 == 0) fetch_at(from, ahead);
          sink.take(read_adjacent<T>(from), target, row + v * lanes, row_keys[v]);
        }
      }
    }
  };
  load_steps(Constant<4>{});
  load_steps(Constant<1>{});
  for (Index j = 0; rows % max_lanes != 0 && j < count; ++j) {
    load_remaining_rows<T>(sink, jobs[j], 0, begin, row, rows, keys);
  }
  total = sink;
}

template <class T>
void load_numbers(Sink& sink, const Load* jobs, Index begin, Index rows, const uint64_t* keys) {
  if (jobs->count > 1 || jobs->stride != sizeof(T)) {
    return load_from_rows<T>(sink, *jobs, begin, rows, keys);
  }
  load_abreast<T>(sink, jobs, jobs->abreast, begin, rows, keys);
}

void load_bits(Sink& total, const Load* jobs, Index begin, Index rows, const uint64_t* keys) {
  const Load& job = *jobs;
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

void load_halves(Sink& sink, const Load* jobs, Index begin, Index rows, const uint64_t* keys) {
  const Load& job = *jobs;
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
  for (const Load* job = jobs; job != jobs + count; job += job->abreast) {
    loaders[int(job->type)](sink, job, begin, rows, keys);
  }
  return {sum_of_lanes(sink.checksum), !any(sink.total - sink.total != 0)};
}

}  // namespace
}  // namespace gramian::detail
