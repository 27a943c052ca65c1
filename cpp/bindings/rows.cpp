#include <map>

#include "bindings.hpp"

namespace gramian::python {
namespace {

py::array_t<double> row_statistic(const Fit& fit, py::object rows, const std::string& name,
                                  int threads) {
  static const std::map<std::string, std::span<double> RowStatistics::*> members{
      {"fitted", &RowStatistics::fitted},
      {"residuals", &RowStatistics::residuals},
      {"weighted_residuals", &RowStatistics::weighted_residuals},
      {"leverage", &RowStatistics::leverage}};
  const PythonSource source(std::move(rows));
  const Execution execution = execution_for(threads);
  py::array_t<double> values(fit.rows().read);
  RowStatistics out;
  out.*members.at(name) = span_of(values);
  without_gil([&] { return row_statistics(fit, source, out, execution), true; });
  return values;
}

py::array_t<double> matrix_by_columns(const Fit& fit, py::object rows, int threads) {
  const PythonSource source(std::move(rows));
  const Execution execution = execution_for(threads);
  py::array_t<double> values({std::int64_t{std::ssize(fit.structure().columns)}, fit.rows().read});
  const std::span<double> out = span_of(values);
  without_gil([&] { return model_matrix(fit, source, out, execution), true; });
  return values;
}

py::tuple predictions(const Fit& fit, py::object rows, std::int64_t count, bool with_errors,
                      int threads) {
  const PythonSource source(std::move(rows));
  const Execution execution = execution_for(threads);
  py::array_t<double> values(count), errors(with_errors ? count : 0);
  const Predictions out{span_of(values), span_of(errors)};
  const auto unpredictable = without_gil([&] { return predict(fit, source, out, execution); });
  return py::make_tuple(values, errors, unpredictable);
}

}  // namespace

void register_rows(py::module_& module) {
  py::class_<Score>(module, "Score")
      .def_readonly("rows", &Score::rows)
      .def_readonly("unpredictable", &Score::unpredictable)
      .def_readonly("rmse", &Score::rmse)
      .def_readonly("mae", &Score::mae)
      .def_readonly("r2", &Score::r2);
  module.def("row_statistic", row_statistic);
  module.def("model_matrix", matrix_by_columns);
  module.def("predict", predictions);
  module.def("score", [](const Fit& fit, py::object rows, int threads) {
    const PythonSource source(std::move(rows));
    const Execution execution = execution_for(threads);
    return without_gil([&] { return score(fit, source, execution); });
  });
}

}  // namespace gramian::python
