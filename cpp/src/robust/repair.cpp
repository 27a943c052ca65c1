#include "robust/repair.hpp"

#include "numeric/eigensystem.hpp"

namespace gramian::detail {
namespace {

// Among the effects, whose variances are alike, a smaller share of the largest is rounding error.
constexpr double negligible_share = 1e-12;

// Variances that differ by more than 2^1000 would leave float64's range. The eigenvectors have long
// since reached their limits by then.
constexpr int most_unit_exponent = 250;

void add_square(WideMatrix& matrix, const std::vector<double>& vector) {
  for (Index i = 0; i < std::ssize(vector); ++i) {
    double* row = matrix.high[i];
    for (Index j = 0; j < std::ssize(vector); ++j) row[j] += vector[i] * vector[j];
  }
}

/// R times coefficients of the kept, unshifted columns.
std::vector<double> effects_of(const Factorization& factorization,
                               const std::vector<double>& coefficients) {
  const std::span<const Index> kept = factorization.triangle.kept;
  std::vector<double> effects(kept.size());
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const double* row = factorization.triangle.upper[kept[i]];
    for (std::size_t k = i; k < kept.size(); ++k) {
      const double unshifting = kept[i] == 0 ? row[0] * factorization.facts[kept[k]].shift : 0;
      effects[i] += (row[kept[k]] + unshifting) * coefficients[k];
    }
  }
  return effects;
}

}  // namespace

Index clip_negative_eigenvalues(Team& team, const Factorization& factorization,
                                WideMatrix& of_effects, WideMatrix& of_coefficients) {
  const std::span<const Index> kept = factorization.triangle.kept;
  const Index rank = std::ssize(kept);
  double largest = 0;
  for (Index i = 0; i < rank; ++i) largest = std::max(largest, std::abs(of_effects.high[i][i]));
  const double negligible = negligible_share * largest;
  if (!std::isnormal(largest) || is_positive_definite(of_effects.high, rank, negligible)) return 0;

  std::vector<int> exponents;
  for (const Index k : kept) {
    exponents.push_back(std::clamp(factorization.exponent(kept[0]) - factorization.exponent(k),
                                   -most_unit_exponent, most_unit_exponent));
  }
  Matrix in_units(rank, rank);
  for (Index i = 0; i < rank; ++i) {
    for (Index j = 0; j <= i; ++j) {
      in_units[i][j] = in_units[j][i] =
          std::ldexp(of_coefficients.high[i][j], exponents[i] + exponents[j]);
    }
  }
  const Eigensystem system = eigensystem_of(in_units, rank, [&] { team.checkpoint(); });

  Index clipped = 0;
  std::vector<double> change(rank);
  for (Index e = 0; e < rank; ++e) {
    if (system.values[e] >= 0) continue;
    team.checkpoint();
    const double root = std::sqrt(-system.values[e]);
    for (Index i = 0; i < rank; ++i)
      change[i] = std::ldexp(root * system.vectors[e][i], -exponents[i]);
    const std::vector<double> effects = effects_of(factorization, change);
    add_square(of_coefficients, change);
    add_square(of_effects, effects);
    double squares = 0;
    for (const double effect : effects) squares += effect * effect;
    clipped += squares > negligible;
  }
  return clipped;
}

}  // namespace gramian::detail
