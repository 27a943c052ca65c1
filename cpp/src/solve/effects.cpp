// The fixed effects of a solved fit.

#include "gramian/effects.hpp"

#include "solve/solution.hpp"

namespace gramian {

using detail::Index;

EffectsReport effects_report(const Fit& fit) {
  const detail::Absorption* absorption = fit.factorization().absorption();
  if (!absorption) return {};
  const detail::Nodes& nodes = absorption->nodes;
  EffectsReport report{{absorption->live_levels(0)},
                       {1},
                       std::ssize(absorption->essential(absorption->all_factors())) > 2,
                       absorption->iterations,
                       absorption->has_leverage()};
  for (Index f = 1; f < nodes.factors(); ++f) {
    report.levels.push_back(absorption->live_levels(f));
    Index& components = report.components.emplace_back();
    for (Index level = 0; level < nodes.levels(f); ++level) {
      components += absorption->live[nodes.starts[f] + level] &&
                    absorption->references[f - 1][level] == level;
    }
  }
  return report;
}

std::vector<std::vector<double>> fixed_effects(const Fit& fit) {
  using namespace detail;
  const CallScope scope;
  const Factorization& factorization = fit.factorization();
  const Absorption* absorption = factorization.absorption();
  if (!absorption) return {};
  const Nodes& nodes = absorption->nodes;
  const Solution solution(factorization, fit.response());

  // The effects of y - X b are the same combination of the columns' own.
  const auto combined = [&](auto of_column) {
    DoubleDouble sum = of_column(factorization.map.lead(solution.column));
    for (const Index k : factorization.triangle.kept) {
      for (const auto [column, sign] : factorization.map[k]) {
        sum += solution.coefficients[place_of(k)] * (-sign * of_column(column));
      }
    }
    return std::ldexp(sum.rounded(), solution.exponent);
  };
  std::vector<std::vector<double>> values(nodes.factors());
  for (Index f = 0; f < nodes.factors(); ++f) {
    for (Index node = nodes.starts[f]; node < nodes.starts[f + 1]; ++node) {
      const auto own = [&](Index j) { return absorption->effects(node, j); };
      values[f].push_back(absorption->live[node] ? combined(own) : not_a_number);
    }
  }
  for (Index f = 1; f < nodes.factors(); ++f) {
    const std::vector<std::int32_t>& references = absorption->references[f - 1];
    const std::vector<double> raw = values[f];
    for (Index level = 0; level < nodes.levels(f); ++level)
      values[f][level] -= raw[references[level]];
    for (Index level = 0; level < nodes.levels(0); ++level) {
      values[0][level] += raw[references[nodes.levels(f) + level]];
    }
  }
  const double constant = combined([&](Index j) { return absorption->columns[j].origin; });
  for (double& value : values[0]) value += constant;
  return values;
}

}  // namespace gramian
