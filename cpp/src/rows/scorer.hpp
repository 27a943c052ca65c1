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

  /// `shift` is the response's.
  Score score(int exponent, double shift) const {
    return {rows,
            unpredictable,
            std::ldexp(std::sqrt(squares / weight), exponent),
            std::ldexp(magnitudes / weight, exponent),
            spread > 0 ? 1 - squares / spread : not_a_number,
            std::ldexp(mean + shift, exponent),
            std::ldexp(std::sqrt(std::max(spread, 0.0) / weight), exponent)};
  }

  /// In other packed units: those of the response and of the weights are so many times smaller.
  void rescale(double of_response, double of_weights) {
    weight *= of_weights;
    mean *= of_response;
    magnitudes *= of_response * of_weights;
    squares *= of_response * of_response * of_weights;
    spread *= of_response * of_response * of_weights;
  }
};

inline void merge_each(std::vector<Errors>& errors, const std::vector<Errors>& later) {
  for (std::size_t k = 0; k < later.size(); ++k) errors[k].merge(later[k]);
}

}  // namespace gramian::detail
