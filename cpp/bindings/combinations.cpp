#include "bindings.hpp"

namespace gramian::python {
namespace {

using Numbers = py::array_t<double, py::array::c_style | py::array::forcecast>;
using ProductParts = std::tuple<std::vector<int>, std::vector<std::pair<int, int>>, bool>;

/// The shares, whether they are those of the fitted rows, and the errors.
using AverageParts = std::tuple<Numbers, bool, std::vector<double>>;

EffectAverage average_of(const AverageParts& parts) {
  const auto& [shares, is_over_fitted_rows, errors] = parts;
  return {{shares.data(), shares.data() + shares.size()}, is_over_fitted_rows, errors};
}

Product product_of(const ProductParts& parts) {
  return {std::get<0>(parts), std::get<1>(parts), std::get<2>(parts)};
}

CombinationEstimates combination_estimates(const Fit& fit, const Numbers& rows,
                                           const std::vector<AverageParts>& effects,
                                           const Codes& differences,
                                           const RobustCovariance* covariance,
                                           bool with_correlations, int threads) {
  std::vector<std::pair<int, int>> pairs;
  const std::span<const std::int32_t> ends = span_of(differences);
  for (std::size_t i = 0; i + 1 < ends.size(); i += 2) pairs.emplace_back(ends[i], ends[i + 1]);
  Combinations asked{{rows.data(), static_cast<std::size_t>(rows.size())},
                     rows.shape(0),
                     {},
                     pairs,
                     covariance,
                     with_correlations};
  for (const AverageParts& parts : effects) asked.effects.push_back(average_of(parts));
  const Execution execution = execution_for(threads);
  return without_gil([&] { return estimate_combinations(fit, asked, execution); });
}

py::tuple product_sums(const Fit& fit, const std::vector<ProductParts>& given,
                       const std::vector<int>& ranged, int threads, py::object rows) {
  std::vector<Product> products;
  for (const ProductParts& parts : given) products.push_back(product_of(parts));
  ProductSums found =
      run_pass(std::move(rows), threads, [&](const Source& source, const Execution& execution) {
        return sum_products(fit, source, products, ranged, execution);
      });
  py::list sums, ranges;
  for (auto& own : found.sums) sums.append(to_array(std::move(own)));
  for (const auto& [least, greatest, has_values_between] : found.ranges)
    ranges.append(py::make_tuple(least, greatest, has_values_between));
  return py::make_tuple(sums, ranges);
}

}  // namespace

void register_combinations(py::module_& module) {
  using Found = CombinationEstimates;
  py::class_<Found>(module, "CombinationEstimates")
      .def_property_readonly("values", [](const Found& self) { return to_array(self.values); })
      .def_property_readonly("standard_errors",
                             [](const Found& self) { return to_array(self.standard_errors); })
      .def_property_readonly("correlations",
                             [](const Found& self) { return to_array(self.correlations); })
      .def_readonly("lacks_errors_of_effects", &Found::lacks_errors_of_effects);
  module.def("estimate_combinations", combination_estimates);
  module.def("classical_error_of", [](const AverageParts& parts, const Fit& fit, int threads) {
    const EffectAverage average = average_of(parts);
    const Execution execution = execution_for(threads);
    return without_gil([&] { return error_of(average, fit, execution); });
  });
  module.def("robust_error_of", [](const AverageParts& parts, const Fit& fit, py::object rows,
                                   const RobustArguments& arguments, int threads) {
    const EffectAverage average = average_of(parts);
    const RobustOptions options = robust_options(arguments);
    return run_pass(std::move(rows), threads,
                    [&](const Source& source, const Execution& execution) {
                      return error_of(average, fit, source, options, execution);
                    });
  });
  module.def("sum_products", product_sums);
  module.def("summed_already", [](const Fit& fit, const ProductParts& parts) {
    return to_array(summed_already(fit, product_of(parts)));
  });
}

}  // namespace gramian::python
