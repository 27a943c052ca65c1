#pragma once

#include <functional>
#include <string_view>
#include <vector>

namespace gramian {

/// How rows are reduced. With n rows, p columns, and k the condition number of the centred and
/// scaled model matrix:
enum class Method {
  /// Ten correct digits, or as many as float64 input allows. Takes `cholesky` where its error
  /// estimate promises them, if need be after summing a few columns' products again exactly; and
  /// otherwise `precise`, as it does for any small problem.
  automatic,

  /// Normal equations of shifted columns in float64: n p^2 flops, error near k^2 1e-16. Throws
  /// AccuracyError where it cannot promise ten digits.
  cholesky,

  /// Householder QR of blocks of rows: 2 n p^2 flops, and the accuracy of LAPACK's QR.
  qr,

  /// Normal equations in double-double: two to four times `cholesky`, error near k^2 1e-31.
  precise,
};

enum class Missing { drop, raise };

/// A set of kernels. Results may differ between sets in their last bits.
enum class Isa { automatic, baseline, avx2, avx512 };

std::string_view name_of(Method method);
std::string_view name_of(Isa isa);

/// The sets that this build and this CPU can run, slowest first.
std::vector<Isa> supported_isas();

/// Where work runs. The number of threads never changes a result, not by a bit.
struct Execution {
  /// 0 takes GRAMIAN_NUM_THREADS, or else OMP_NUM_THREADS, or else the CPU affinity. 1 starts none.
  int threads = 0;

  /// Isa::automatic takes GRAMIAN_ISA, or else the fastest set.
  Isa isa = Isa::automatic;

  /// Called on the calling thread about every 50 ms. Throw from it to abandon the work.
  std::function<void()> poll = {};

  /// A copy with `threads` and `isa` decided, which reads the environment no more.
  Execution resolved() const;
};

struct Options {
  Method method = Method::automatic;
  Missing missing = Missing::drop;
  Execution execution = {};
};

}  // namespace gramian
