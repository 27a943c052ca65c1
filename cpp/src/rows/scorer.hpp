#pragma once

#include "gramian/rows.hpp"
#include "rows/evaluator.hpp"

namespace gramian::detail {

/// Weighted prediction errors, in packed units.
struct Errors {
  Index rows = 0, unpredictable = 0;
  double weight = 0, squares = 0, magnitudes = 0, mean = 0, spread = 0;

  /// Adds a block's kept rows. residual(row) is NaN for one that is unpredictable.
  template <class Residual>
  void add(const Block& block, const Evaluator& evaluated, Residual residual) {
    const double* weights = block.weights_or_keep();
    Errors added;
    double origin = 0, sum = 0;
    for (Index i = 0; i < block.rows; ++i) {
      if (block.keep[i] == 0) continue;
      const double error = residual(i), response = evaluated.packed_response(i);
      if (std::isnan(error)) {
        ++added.unpredictable;
        continue;
      }
      if (added.rows++ == 0) origin = response;
      added.weight += weights[i];
      added.squares += weights[i] * error * error;
      added.magnitudes += weights[i] * std::abs(error);
      added.spread += weights[i] * (response - origin) * (response - origin);
      sum += weights[i] * (response - origin);
    }
    added.mean = origin + sum / added.weight;
    added.spread -= sum * sum / added.weight;
    merge(added);
  }

  /// The response's spread merges by Chan's rule, so its mean cannot swamp it.
  void merge(const Errors& other) {
    unpredictable += other.unpredictable;
    if (other.rows == 0) return;
    const double gap = other.mean - mean, share = other.weight / (weight + other.weight);
    spread += other.spread + gap * gap * weight * share;
    mean += gap * share;
    rows += other.rows;
    weight += other.weight;
    squares += other.squares;
    magnitudes += other.magnitudes;
  }

  Score score(int exponent) const {
    return {rows, unpredictable, std::ldexp(std::sqrt(squares / weight), exponent),
            std::ldexp(magnitudes / weight, exponent),
            spread > 0 ? 1 - squares / spread : not_a_number};
  }
};

}  // namespace gramian::detail
