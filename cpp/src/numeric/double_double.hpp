#pragma once

#include "kernels/error_free.hpp"

namespace gramian::detail {

/// A number of about 32 digits, as the unevaluated sum of two doubles.
struct DoubleDouble {
  double high = 0, low = 0;

  DoubleDouble() = default;
  DoubleDouble(double high_part, double low_part = 0) : high(high_part), low(low_part) {}

  double rounded() const { return high + low; }

  /// Exact, for a power of two.
  DoubleDouble scaled(double power_of_two) const {
    return {high * power_of_two, low * power_of_two};
  }

  DoubleDouble operator-() const { return {-high, -low}; }

  DoubleDouble& operator+=(DoubleDouble other) {
    add_pair(high, low, other.high, other.low);
    return *this;
  }

  friend DoubleDouble operator+(DoubleDouble a, DoubleDouble b) { return a += b; }
  friend DoubleDouble operator-(DoubleDouble a, DoubleDouble b) { return a += -b; }

  friend DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
    double product = a.high * b.high;
    double error = product_error(a.high, b.high, product) + (a.high * b.low + a.low * b.high);
    renormalize(product, error);
    return {product, error};
  }

  friend DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
    const double guess = a.high / b.high;
    return DoubleDouble(guess) + (a - b * guess).high / b.high;
  }
};

}  // namespace gramian::detail
