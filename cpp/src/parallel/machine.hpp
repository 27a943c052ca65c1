// What the machine and the environment allow, and where threads run.
#pragma once

namespace gramian::detail {

/// GRAMIAN_NUM_THREADS, or else OMP_NUM_THREADS, or else 0.
int requested_thread_count();

/// Those that this thread may run on.
int available_cpus();

/// Where this thread is running; negative if that cannot be known.
int current_cpu();

/// If this thread is on that CPU, moves it to any other that it may use, and leaves it free to move
/// again. When another library's idle threads spin on the other CPUs, as OpenBLAS's do after a
/// product, Linux wakes a helper on its caller's CPU and keeps it there.
void leave_cpu(int cpu);

/// Physical memory in bytes, or the container's limit if that is lower.
double memory_limit();

}  // namespace gramian::detail
