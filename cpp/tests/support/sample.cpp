#include "support/sample.hpp"

#include <algorithm>
#include <bit>

namespace test {

using namespace gramian;

Table Sample::table(Index begin, Index end) const {
  std::vector<Column> views;
  for (const Doubles& column : columns) views.push_back(Column::of(column.data() + begin));
  return {end - begin, views};
}

Fit Sample::fit(const Options& options) const { return gramian::fit(table(), design, options); }

Sample numeric_sample(Index rows, int predictors) {
  Sample sample{Design::of_columns(predictors), std::vector(predictors + 1, Doubles(rows))};
  Random random(rows * 1000 + predictors);
  for (Index i = 0; i < rows; ++i) {
    const double shared = random.value() / 2;
    double response = 3 + 4 * random.value();
    for (int j = 0; j < predictors; ++j) {
      sample.columns[j][i] = random.value() + shared + j % 3;
      response += (j % 5 - 2) * sample.columns[j][i] / 4;
    }
    sample.columns[predictors][i] = response;
  }
  return sample;
}

Sample mixed_sample(Index rows) {
  using namespace mixed;
  Sample sample{{}, std::vector(6, Doubles(rows))};
  Design& design = sample.design;
  design.inputs = {{"x"}, {"z"}, {"g", 4}, {"y"}, {"w"}, {"o"}};
  design.terms = {{{{{x}}}}, {{{{z}}}}, {{{{g}}}}, {{{{x}}, {{g}}}}};
  design.responses = {y};
  design.weights = weights;
  design.offsets = {offset};
  Random random(rows);
  auto& c = sample.columns;
  for (Index i = 0; i < rows; ++i) {
    c[x][i] = 1 + random.value();
    c[z][i] = random.value() - c[x][i] / 2;
    c[g][i] = random.below(4);
    c[offset][i] = random.value();
    c[y][i] = c[offset][i] + c[x][i] * (1 + c[g][i]) - c[z][i] + random.value() * (1 + c[x][i]);
    c[weights][i] = i % 29 == 11 ? 0 : 1.25 + random.value();
    if (i % 37 == 5) c[z][i] = missing;
    if (i % 53 == 8) c[g][i] = -1;
  }
  return sample;
}

std::vector<std::int32_t> random_codes(Index rows, int count) {
  Random random(count);
  std::vector<std::int32_t> codes(rows);
  for (std::int32_t& code : codes) code = random.below(count);
  return codes;
}

bool same_bits(const Doubles& a, const Doubles& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](double first, double second) {
    return std::bit_cast<std::uint64_t>(first) == std::bit_cast<std::uint64_t>(second);
  });
}

bool same_bits(const State& a, const State& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const auto& one, const auto& other) {
    return one.first == other.first && same_bits(one.second, other.second);
  });
}

}  // namespace test
