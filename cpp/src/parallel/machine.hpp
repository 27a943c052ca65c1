// What the machine and the environment allow.
#pragma once

namespace gramian::detail {

/// GRAMIAN_NUM_THREADS, or else OMP_NUM_THREADS, or else the CPUs that this thread may run on.
int default_thread_count();

/// Physical memory in bytes, or the container's limit if that is lower.
double memory_limit();

}  // namespace gramian::detail
