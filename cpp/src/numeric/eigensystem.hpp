#pragma once

#include <functional>
#include <vector>

#include "numeric/matrix.hpp"

namespace gramian::detail {

struct Eigensystem {
  std::vector<double> values;
  Matrix vectors;  ///< A row for each value.
};

/// Of a symmetric matrix, in O(size^3), during which `poll` is called now and then. Rows of very
/// different sizes keep their own accuracy, as those of a covariance in mixed units need to.
Eigensystem eigensystem_of(const Matrix& symmetric, Index size, const std::function<void()>& poll);

/// Whether a symmetric matrix is positive definite once `slack` is added to its diagonal.
bool is_positive_definite(const Matrix& symmetric, Index size, double slack);

}  // namespace gramian::detail
