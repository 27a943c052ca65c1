#include <cblas.h>
#include <lapacke.h>

#include <memory>

#include "peers.hpp"

namespace {

std::vector<double> solve_normal(const Problem& problem, CBLAS_ORDER order, bool symmetric) {
  const int n = static_cast<int>(problem.rows), p = static_cast<int>(problem.columns);
  const bool by_rows = order == CblasRowMajor;
  const double* x = (by_rows ? problem.by_rows : problem.by_columns).data();
  const int stride = by_rows ? p : n;
  std::vector<double> gram(p * p), b(p);
  if (symmetric) {
    scipy_cblas_dsyrk(order, CblasLower, CblasTrans, p, n, 1, x, stride, 0, gram.data(), p);
  } else {
    scipy_cblas_dgemm(order, CblasTrans, CblasNoTrans, p, p, n, 1, x, stride, x, stride, 0,
                      gram.data(), p);
  }
  scipy_cblas_dgemv(order, CblasTrans, n, p, 1, x, stride, problem.y.data(), 1, 0, b.data(), 1);
  scipy_LAPACKE_dposv_work(LAPACK_COL_MAJOR, by_rows ? 'U' : 'L', p, 1, gram.data(), p, b.data(),
                           p);
  return b;
}

/// LAPACK overwrites its input. The copies and the workspace are made off the clock, and the calls
/// that end in _work skip LAPACKE's scan for NaN.
Contender least_squares(const char* name, const Problem& problem, auto routine) {
  struct Memory {
    std::vector<double> x, y, work = {0};
  };
  const auto memory = std::make_shared<Memory>();
  const int n = static_cast<int>(problem.rows), p = static_cast<int>(problem.columns);
  const auto call = [=](int work_length) {
    routine(LAPACK_COL_MAJOR, 'N', n, p, 1, memory->x.data(), n, memory->y.data(), n,
            memory->work.data(), work_length);
  };
  return {name,
          [=] {
            call(static_cast<int>(memory->work.size()));
            return std::vector<double>(memory->y.begin(), memory->y.begin() + p);
          },
          [=, &problem] {
            memory->x = problem.by_columns;
            memory->y = problem.y;
            call(-1);
            memory->work.resize(static_cast<std::size_t>(memory->work[0]));
          }};
}

}  // namespace

std::string start_openblas(int threads) {
  scipy_openblas_set_num_threads(threads);
  return scipy_openblas_get_config();
}

Contenders openblas_normal_equations(const Problem& problem) {
  Contenders all;
  for (const CBLAS_ORDER order : {CblasColMajor, CblasRowMajor}) {
    for (const bool symmetric : {true, false}) {
      all.push_back({std::string(symmetric ? "OpenBLAS dsyrk" : "OpenBLAS dgemm") +
                         (order == CblasRowMajor ? ", by rows" : ", by columns"),
                     [=, &problem] { return solve_normal(problem, order, symmetric); }});
    }
  }
  return all;
}

Contenders openblas_qr(const Problem& problem) {
  return {least_squares("OpenBLAS dgels", problem, scipy_LAPACKE_dgels_work),
          least_squares("OpenBLAS dgetsls", problem, scipy_LAPACKE_dgetsls_work)};
}
