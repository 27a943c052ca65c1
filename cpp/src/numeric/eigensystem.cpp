// Householder reflections make the matrix tridiagonal, and implicit QR steps with Wilkinson's shift
// make that diagonal. Both start from the largest rows, which is what spares the small ones.

#include "numeric/eigensystem.hpp"

#include <numeric>

namespace gramian::detail {
namespace {

// Convergence is cubic, and takes two or three steps for a value.
constexpr int most_steps = 60;

/// In four sums, which a compiler may keep in one vector.
double dot(const double* a, const double* b, Index count) {
  double sums[4] = {};
  Index i = 0;
  for (; i + 4 <= count; i += 4) {
    for (int lane = 0; lane < 4; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  for (; i < count; ++i) sums[0] += a[i] * b[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void subtract_multiple(double* __restrict from, const double* values, double by, Index count) {
  for (Index i = 0; i < count; ++i) from[i] -= by * values[i];
}

/// Turns `x` into the v for which I - v v' takes it to the first axis, and returns where on it.
double make_reflector(double* x, Index count) {
  double largest = 0;
  for (Index i = 0; i < count; ++i) largest = std::max(largest, std::abs(x[i]));
  if (largest == 0) return 0;
  for (Index i = 0; i < count; ++i) x[i] /= largest;
  const double length = std::copysign(std::sqrt(dot(x, x, count)), x[0]);
  x[0] += length;
  const double scale = 1 / std::sqrt(length * x[0]);
  for (Index i = 0; i < count; ++i) x[i] *= scale;
  return -length * largest;
}

/// Leaves the diagonal in `a`, and the reflectors to the right of it. Returns the next diagonal.
std::vector<double> tridiagonalize(Matrix& a, Index size, const std::function<void()>& poll) {
  std::vector<double> beside(size), w(size);
  for (Index k = 0; k + 1 < size; ++k) {
    poll();
    const Index first = k + 1, count = size - first;
    const double* v = a[k] + first;
    beside[k] = make_reflector(a[k] + first, count);
    for (Index i = 0; i < count; ++i) w[i] = dot(a[first + i] + first, v, count);
    subtract_multiple(w.data(), v, dot(w.data(), v, count) / 2, count);
    for (Index i = 0; i < count; ++i) {
      subtract_multiple(a[first + i] + first, w.data(), v[i], count);
      subtract_multiple(a[first + i] + first, v, w[i], count);
    }
  }
  return beside;
}

/// The rows are the basis in which the matrix is tridiagonal.
Matrix multiply_reflectors(const Matrix& a, Index size, const std::function<void()>& poll) {
  Matrix basis(size, size);
  for (Index i = 0; i < size; ++i) {
    poll();
    basis[i][i] = 1;
    for (Index k = i - 1; k >= 0; --k) {
      const double* v = a[k] + k + 1;
      double* row = basis[i] + k + 1;
      subtract_multiple(row, v, dot(row, v, size - k - 1), size - k - 1);
    }
  }
  return basis;
}

/// One QR step on rows `top` to `bottom`.
void chase_bulge(Eigensystem& system, std::vector<double>& beside, Index top, Index bottom) {
  std::vector<double>& d = system.values;
  const double half_gap = (d[bottom - 1] - d[bottom]) / 2, last = beside[bottom - 1];
  const double shift =
      d[bottom] - last * (last / (half_gap + std::copysign(std::hypot(half_gap, last), half_gap)));
  double x = d[top] - shift, bulge = beside[top];
  for (Index k = top; k < bottom; ++k) {
    const double length = std::hypot(x, bulge);
    const double c = length > 0 ? x / length : 1, s = length > 0 ? bulge / length : 0;
    if (k > top) beside[k - 1] = length;
    const double upper = d[k], lower = d[k + 1], between = beside[k];
    d[k] = c * c * upper + 2 * c * s * between + s * s * lower;
    d[k + 1] = s * s * upper - 2 * c * s * between + c * c * lower;
    x = beside[k] = c * s * (lower - upper) + (c * c - s * s) * between;
    if (k + 1 < bottom) {
      bulge = s * beside[k + 1];
      beside[k + 1] *= c;
    }
    double* __restrict first = system.vectors[k], * __restrict second = system.vectors[k + 1];
    for (Index j = 0, size = std::ssize(d); j < size; ++j) {
      const double a = first[j], b = second[j];
      first[j] = c * a + s * b;
      second[j] = c * b - s * a;
    }
  }
}

}  // namespace

Eigensystem eigensystem_of(const Matrix& symmetric, Index size, const std::function<void()>& poll) {
  std::vector<double> sizes(size);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < size; ++j) sizes[i] = std::max(sizes[i], std::abs(symmetric[i][j]));
  }
  std::vector<Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index i) { return std::pair(-sizes[i], i); });
  Matrix a(size, size);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < size; ++j) a[i][j] = symmetric[order[i]][order[j]];
  }

  std::vector<double> beside = tridiagonalize(a, size, poll);
  Eigensystem system{std::vector<double>(size), multiply_reflectors(a, size, poll)};
  std::vector<double>& d = system.values;
  for (Index i = 0; i < size; ++i) d[i] = a[i][i];
  const auto is_coupled = [&](Index k) {
    return std::abs(beside[k]) >
           0x1p-53 * std::sqrt(std::abs(d[k])) * std::sqrt(std::abs(d[k + 1]));
  };
  for (Index bottom = size - 1; bottom > 0; --bottom) {
    poll();
    for (int step = 0; step < most_steps && is_coupled(bottom - 1); ++step) {
      Index top = bottom - 1;
      while (top > 0 && is_coupled(top - 1)) --top;
      chase_bulge(system, beside, top, bottom);
    }
  }

  for (Index i = 0; i < size; ++i) {
    std::copy_n(system.vectors[i], size, sizes.begin());
    for (Index j = 0; j < size; ++j) system.vectors[i][order[j]] = sizes[j];
  }
  return system;
}

bool is_positive_definite(const Matrix& symmetric, Index size, double slack) {
  Matrix lower(size, size);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < i; ++j) {
      lower[i][j] = (symmetric[i][j] - dot(lower[i], lower[j], j)) / lower[j][j];
    }
    const double pivot = symmetric[i][i] + slack - dot(lower[i], lower[i], i);
    if (!(pivot > 0)) return false;
    lower[i][i] = std::sqrt(pivot);
  }
  return true;
}

}  // namespace gramian::detail
