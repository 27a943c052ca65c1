// Fits rent ~ area + age + district to an array of structs, in place, and cross-validates it.

#include <cstdio>
#include <gramian/gramian.hpp>
#include <iterator>
#include <string>
#include <vector>

struct Flat {
  double rent, area;
  std::int16_t age;
  std::uint8_t district;
};

// Made-up data.
const Flat flats[] = {
    {910, 42, 35, 0},  {1180, 61, 20, 0}, {1420, 78, 12, 0}, {1010, 55, 60, 0}, {1650, 90, 5, 0},
    {1290, 70, 41, 0}, {760, 45, 28, 1},  {1090, 72, 15, 1}, {880, 58, 47, 1},  {1330, 88, 8, 1},
    {690, 38, 22, 1},  {1020, 69, 33, 1}, {1240, 48, 18, 2}, {1710, 81, 25, 2}, {1390, 63, 52, 2},
    {1950, 95, 3, 2},  {1120, 40, 30, 2}, {1560, 74, 44, 2},
};
const char* const districts[] = {"centre", "north", "river"};

template <class T>
gramian::Column column(T Flat::* field) {
  return {{&(flats[0].*field), gramian::type_of<T>(), sizeof(Flat)}};
}

int main() try {
  const gramian::Table table(std::ssize(flats), {column(&Flat::area), column(&Flat::age),
                                                 column(&Flat::district), column(&Flat::rent)});
  gramian::Design design = gramian::Design::of_columns(3);
  design.inputs = {{"area"}, {"age"}, {"district", 3}, {"rent"}};

  const gramian::Fit fit = gramian::fit(table, design);
  const gramian::RobustCovariance hc3 = gramian::robust_covariance(fit, table, {});

  std::printf("%-12s %10s %10s %10s\n", "", "estimate", "se", "HC3 se");
  for (std::size_t j = 0; const gramian::ModelColumn& source : fit.structure().columns) {
    std::string name = "(intercept)";
    if (source.term >= 0) {
      const gramian::Input& input = design.inputs[source.term];
      name = input.levels ? districts[source.choices[0]] : input.name;
    }
    std::printf("%-12s %10.3f %10.3f %10.3f\n", name.c_str(), fit.estimates().coefficients[j],
                fit.estimates().standard_errors[j], hc3.standard_errors[j]);
    ++j;
  }
  std::printf("R-squared %.4f, sigma %.2f\n", fit.statistics().r2, fit.statistics().sigma);

  std::vector<std::int32_t> folds(std::size(flats));
  gramian::shuffled_folds(folds, 3, /*seed=*/1);
  std::printf("3-fold RMSE");
  for (const gramian::Score& fold : gramian::cross_validate(fit, table, folds, 3)) {
    std::printf(" %.2f", fold.rmse);
  }
  std::printf("\n");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
