#include "parallel/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>

namespace gramian::detail {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

/// 0 unless the text is a positive number.
int thread_count_in(std::string_view text) {
  int count = 0;
  const char* end = text.data() + text.size();
  return std::from_chars(text.data(), end, count).ptr == end ? std::max(count, 0) : 0;
}

}  // namespace

int available_cpus() {
#ifdef __linux__
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) return CPU_COUNT(&cpus);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

int requested_thread_count() {
  if (const std::string_view own = variable("GRAMIAN_NUM_THREADS"); !own.empty()) {
    if (const int count = thread_count_in(own)) return count;
    throw std::invalid_argument("GRAMIAN_NUM_THREADS must be a positive whole number, not '" +
                                std::string(own) + "'");
  }
  // OpenMP's variable may list a count for each level of nesting, and is not ours to reject.
  const std::string_view levels = variable("OMP_NUM_THREADS");
  return thread_count_in(levels.substr(0, levels.find(',')));
}

#ifdef __linux__
int current_cpu() { return sched_getcpu(); }

void leave_cpu(int cpu) {
  cpu_set_t allowed;
  if (cpu < 0 || cpu != current_cpu() || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return;
  cpu_set_t others = allowed;
  CPU_CLR(cpu, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) {
    sched_setaffinity(0, sizeof allowed, &allowed);
  }
}
#else
int current_cpu() { return -1; }
void leave_cpu(int) {}
#endif

double memory_limit() {
  double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (double limit = 0; std::ifstream(path) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace gramian::detail
