#pragma once

#include <functional>
#include <string>
#include <vector>

/// The model matrix, column of ones included, is ready in both orders.
struct Problem {
  long rows, columns;
  std::vector<double> by_columns, by_rows, y;
};

struct Contender {
  std::string name;
  std::function<std::vector<double>()> solve;  ///< Returns the coefficients.
  std::function<void()> prepare = [] {};       ///< Before each call, off the clock.
};

using Contenders = std::vector<Contender>;

/// Each sets the number of threads, and says what will run.
std::string start_eigen(int threads);
std::string start_openblas(int threads);

Contenders eigen_normal_equations(const Problem& problem);
Contenders eigen_qr(const Problem& problem);
Contenders eigen_pivoted_qr(const Problem& problem);
Contenders openblas_normal_equations(const Problem& problem);
Contenders openblas_qr(const Problem& problem);
