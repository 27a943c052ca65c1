#include "support/reference.hpp"

#include <cmath>
#include <utility>

#include "support/check.hpp"

namespace test {
namespace {

using namespace gramian;

Reals values_of(const Sample& sample, const Part& part, Index row) {
  Reals values;
  if (const auto levels = sample.design.inputs[part.inputs[0]].levels) {
    const double code = sample.columns[part.inputs[0]][row];
    const bool sum = part.coding == Coding::sum;
    for (int level = part.coding == Coding::treatment; level < *levels - sum; ++level) {
      values.push_back((code == level) - (sum && code == *levels - 1));
    }
  } else {
    for (const int input : part.inputs) values.push_back(sample.columns[input][row]);
  }
  return values;
}

Reals model_row(const Sample& sample, Index row) {
  Reals all(sample.design.intercept, 1);
  for (const Term& term : sample.design.terms) {
    Reals products{1};
    for (const Part& part : term.parts) {
      const Reals earlier = std::exchange(products, {});
      for (const Real value : values_of(sample, part, row)) {
        for (const Real product : earlier) products.push_back(product * value);
      }
    }
    all.insert(all.end(), products.begin(), products.end());
  }
  return all;
}

bool is_complete(const Sample& sample, Index row) {
  for (std::size_t j = 0; j < sample.columns.size(); ++j) {
    const double value = sample.columns[j][row];
    if (std::isnan(value) || (sample.design.inputs[j].levels && value < 0)) return false;
  }
  return true;
}

/// Gauss-Jordan in place, which needs no pivoting for a positive definite matrix.
Reals inverted(Reals a, Index p) {
  for (Index k = 0; k < p; ++k) {
    Real* pivot_row = a.data() + k * p;
    const Real pivot = std::exchange(pivot_row[k], 1);
    for (Index j = 0; j < p; ++j) pivot_row[j] /= pivot;
    for (Index i = 0; i < p; ++i) {
      if (i == k) continue;
      Real* row = a.data() + i * p;
      const Real factor = std::exchange(row[k], 0);
      for (Index j = 0; j < p; ++j) row[j] -= factor * pivot_row[j];
    }
  }
  return a;
}

}  // namespace

Real dot(const Reals& a, const Reals& b) {
  Real sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

Reference::Reference(const Sample& sample, const std::function<bool(Index)>& held_out) {
  const Design& design = sample.design;
  const Index p = std::ssize(model_row(sample, 0));
  Reals xty(p);
  xtx.resize(p * p);
  std::vector<Index> fitted;
  for (Index row = 0; row < sample.rows(); ++row) {
    const auto value_or_one = [&](std::optional<int> input) -> Real {
      return input ? sample.columns[*input][row] : 1;
    };
    const Real copies = value_or_one(design.frequencies);
    x.push_back(model_row(sample, row));
    offsets.push_back(0);
    for (const int input : design.offsets) offsets[row] += sample.columns[input][row];
    y.push_back(sample.columns[design.responses[0]][row] - offsets[row]);
    weights.push_back(is_complete(sample, row) ? value_or_one(design.weights) * copies : 0);
    if (weights[row] == 0 || (held_out && held_out(row))) continue;
    fitted.push_back(row);
    observations += copies;
    const Real* values = x[row].data();
    for (Index i = 0; i < p; ++i) {
      const Real weighted = weights[row] * values[i];
      xty[i] += weighted * y[row];
      Real* sums = xtx.data() + i * p;
      for (Index j = 0; j <= i; ++j) sums[j] += weighted * values[j];
    }
  }
  for (Index i = 0; i < p; ++i) {
    for (Index j = 0; j < i; ++j) xtx[j * p + i] = xtx[i * p + j];
  }
  inverse = inverted(xtx, p);
  coefficients = inverse_times(xty);
  for (const Index row : fitted) rss += weights[row] * residual(row) * residual(row);
}

Reals Reference::inverse_times(const Reals& vector) const {
  const std::size_t size = vector.size();
  Reals product(size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j) product[i] += inverse[i * size + j] * vector[j];
  }
  return product;
}

Reals Reference::standard_errors() const {
  Reals errors;
  for (Index j = 0; j < p(); ++j) errors.push_back(std::sqrt(variance() * inverse[j * p() + j]));
  return errors;
}

Reals Reference::per_row(const std::function<Real(Index)>& value) const {
  Reals values;
  for (Index row = 0; row < std::ssize(x); ++row) {
    values.push_back(weights[row] == 0 ? missing : value(row));
  }
  return values;
}

void check_fit(const Fit& fit, const Reference& expected, double tolerance) {
  CHECK(fit.statistics().observations == expected.observations);
  CHECK(fit.statistics().rank == expected.p());
  CHECK_CLOSE(fit.statistics().rss, expected.rss, tolerance);
  const Reals errors = expected.standard_errors();
  CHECK_CLOSE(fit.estimates().standard_errors, errors, tolerance);
  for (Index j = 0; j < expected.p(); ++j) {
    CHECK_CLOSE(fit.estimates().coefficients[j], expected.coefficients[j], tolerance,
                std::sqrt(expected.observations) * errors[j]);
  }
}

void check_covariance(const Doubles& actual, const Reals& expected) {
  CHECK(actual.size() == expected.size());
  const Index p = std::lround(std::sqrt(expected.size()));
  for (Index i = 0; i < p; ++i) {
    for (Index j = 0; j < p; ++j) {
      CHECK_CLOSE(actual[i * p + j], expected[i * p + j], ten_digits,
                  std::sqrt(expected[i * p + i] * expected[j * p + j]));
    }
  }
}

}  // namespace test
