// Prints the machine's read bandwidth in GB/s and its float64 peak in GFLOP/s, on every core.

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#if defined(__AVX512F__)
constexpr long lanes = 8;
#elif defined(__AVX__)
constexpr long lanes = 4;
#else
constexpr long lanes = 2;
#endif
typedef double Vec __attribute__((vector_size(lanes * sizeof(double))));

volatile double sink = 0.5;

template <class Work>
double best_seconds(int threads, Work work) {
  double best = 1e9;
  for (int round = 0; round < 15; ++round) {
    const auto start = std::chrono::steady_clock::now();
    {
      std::vector<std::jthread> team;
      for (int thread = 0; thread < threads; ++thread) team.emplace_back(work, thread);
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
  }
  return best;
}

int main() {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  const int threads = CPU_COUNT(&cpus);

  constexpr long bytes = 1L << 29, streams = 4;
  auto* memory = static_cast<Vec*>(std::aligned_alloc(2 << 20, bytes));
  madvise(memory, bytes, MADV_HUGEPAGE);
  std::memset(memory, 1, bytes);
  // Streams a power of two apart would contend for the same cache sets and memory banks.
  const long length = bytes / sizeof(Vec) / threads / streams - 1031;
  const double reading = best_seconds(threads, [&](int thread) {
    Vec sums[streams] = {};
    for (long i = 0; i < length; ++i) {
#pragma GCC unroll 4
      for (long s = 0; s < streams; ++s) sums[s] += memory[(thread * streams + s) * length + i];
    }
    for (const Vec& sum : sums) {
      for (long lane = 0; lane < lanes; ++lane) sink = sum[lane];
    }
  });

  constexpr long steps = 2'000'000, chains = 12;
  const double multiplying = best_seconds(threads, [](int) {
    const Vec by = 0.5 + sink * 1e-9 - Vec{};
    Vec sums[chains];
    for (long c = 0; c < chains; ++c) sums[c] = by + static_cast<double>(c);
    sums[0][0] = 0;
    for (long i = 0; i < steps; ++i) {
#pragma GCC unroll 12
      for (Vec& sum : sums) sum = sum * by + by;
    }
    Vec total{};
    for (const Vec& sum : sums) total += sum;
    for (long lane = 0; lane < lanes; ++lane) sink = total[lane];
  });
  std::printf("%.1f %.1f\n", double(sizeof(Vec)) * length * streams * threads / reading / 1e9,
              2.0 * lanes * chains * steps * threads / multiplying / 1e9);
}
