#include <algorithm>

#include "bindings.hpp"

namespace gramian::python {
namespace {

template <std::vector<double> Estimates::* member>
py::array_t<double> copy_of(const Fit& fit) {
  const std::vector<double>& values = fit.estimates().*member;
  return py::array_t<double>(std::ssize(values), values.data());
}

template <auto matrix>
py::array_t<double> computed(const Fit& fit) {
  return to_array(without_gil([&] { return (fit.*matrix)(); }));
}

template <auto matrix>
py::array_t<double> computed_on_threads(const Fit& fit, int threads) {
  const Execution execution = execution_for(threads);
  return to_array(without_gil([&] { return (fit.*matrix)(execution); }));
}

/// Coefficients and standard errors with a row for each response, and which fits are perfect.
py::tuple estimates_of_each(const Fit& fit) {
  const py::ssize_t count = fit.responses(), p = std::ssize(fit.structure().columns);
  py::array_t<double> coefficients({count, p}), errors({count, p});
  std::vector<int> perfect;
  for (int response = 0; response < count; ++response) {
    const Fit own = fit.for_response(response);
    std::ranges::copy(own.estimates().coefficients, coefficients.mutable_data() + response * p);
    std::ranges::copy(own.estimates().standard_errors, errors.mutable_data() + response * p);
    if (own.statistics().perfect_fit) perfect.push_back(response);
  }
  return py::make_tuple(coefficients, errors, perfect);
}

Fit for_terms(const Fit& fit, std::vector<TermParts> parts, int threads, bool add_intercept,
              bool as_it_is) {
  const Execution execution = execution_for(threads);
  return without_gil([&] {
    std::vector<Term> terms = terms_of(std::move(parts));
    const Summary summary = add_intercept ? fit.summary().with_intercept(std::move(terms))
                                          : fit.summary().for_terms(std::move(terms));
    return (as_it_is ? solve_as_it_is : solve)(summary, execution)[fit.response()];
  });
}

void register_reports(py::module_& module) {
  py::class_<Statistics>(module, "Statistics")
      .def_readonly("observations", &Statistics::observations)
      .def_readonly("rank", &Statistics::rank)
      .def_readonly("model_df", &Statistics::model_df)
      .def_readonly("residual_df", &Statistics::residual_df)
      .def_readonly("rss", &Statistics::rss)
      .def_readonly("tss", &Statistics::tss)
      .def_readonly("sigma", &Statistics::sigma)
      .def_readonly("rmse", &Statistics::rmse)
      .def_readonly("r2", &Statistics::r2)
      .def_readonly("adjusted_r2", &Statistics::adjusted_r2)
      .def_readonly("f", &Statistics::f)
      .def_readonly("log_likelihood", &Statistics::log_likelihood)
      .def_readonly("aic", &Statistics::aic)
      .def_readonly("bic", &Statistics::bic)
      .def_readonly("absorbed", &Statistics::absorbed)
      .def_readonly("within_r2", &Statistics::within_r2)
      .def_readonly("perfect_fit", &Statistics::perfect_fit);
  py::class_<SolverReport>(module, "SolverReport")
      .def_property_readonly("method", [](const SolverReport& r) { return name_of(r.method); })
      .def_property_readonly("isa", [](const SolverReport& r) { return name_of(r.isa); })
      .def_readonly("threads", &SolverReport::threads)
      .def_readonly("estimated_error", &SolverReport::estimated_error);
  py::class_<RowCounts>(module, "RowCounts")
      .def_readonly("read", &RowCounts::read)
      .def_readonly("incomplete", &RowCounts::incomplete)
      .def_readonly("zero_weight", &RowCounts::zero_weight)
      .def_readonly("singletons", &RowCounts::singletons)
      .def_readonly("missing_by_input", &RowCounts::missing_by_input);
}

}  // namespace

void register_fit(py::module_& module) {
  register_reports(module);
  py::class_<Fit>(module, "Fit")
      .def("coefficients", copy_of<&Estimates::coefficients>)
      .def("standard_errors", copy_of<&Estimates::standard_errors>)
      .def("t_values", copy_of<&Estimates::t_values>)
      .def("statistics", [](const Fit& fit) { return fit.statistics(); })
      .def("solver", [](const Fit& fit) { return fit.solver(); })
      .def("rows", [](const Fit& fit) { return fit.rows(); })
      .def("columns",
           [](const Fit& fit) {
             py::list columns;
             for (const auto& [term, choices] : fit.structure().columns) {
               columns.append(py::make_tuple(term, choices));
             }
             return columns;
           })
      .def("aliased",
           [](const Fit& fit) {
             py::list columns;
             for (const Alias& alias : fit.structure().aliases) columns.append(alias.column);
             return columns;
           })
      .def("dependencies",
           [](const Fit& fit, std::size_t alias) {
             return fit.structure().aliases.at(alias).depends_on;
           })
      .def("nearly_aliased", [](const Fit& fit) { return fit.structure().nearly_aliased; })
      .def("constant", [](const Fit& fit) { return fit.structure().constant; })
      .def("levels",
           [](const Fit& fit, std::size_t input) { return fit.structure().levels.at(input); })
      .def("covariance", computed_on_threads<&Fit::covariance>)
      .def("xtx_inverse", computed_on_threads<&Fit::xtx_inverse>)
      .def("xtx", computed<&Fit::xtx>)
      .def("xty", computed<&Fit::xty>)
      .def("triangular_factor", computed<&Fit::triangular_factor>)
      .def("inverse_factor", computed<&Fit::inverse_factor>)
      .def("effects", computed<&Fit::effects>)
      .def("roundings", computed<&Fit::roundings>)
      .def("estimates_of_each", estimates_of_each)
      .def("for_response", &Fit::for_response)
      .def("for_terms", for_terms, py::arg("terms"), py::arg("threads"), py::kw_only(),
           py::arg("add_intercept") = false, py::arg("as_it_is") = false);

  module.def("fit_each", [](py::object rows, const Design& design, Method method, Missing missing,
                            int threads) {
    return run_pass(std::move(rows), threads,
                    [&](const Source& source, const Execution& execution) {
                      return fit_each(source, design, {method, missing, execution});
                    });
  });
  module.def("resume_fit", [](py::object rows, const Design& design, const Summary& summary,
                              py::list levels, Method method, Missing missing, int threads) {
    const PythonSource of_levels(levels);
    const FirstReading first{summary, levels.empty() ? nullptr : &of_levels};
    return run_pass(std::move(rows), threads,
                    [&](const Source& source, const Execution& execution) {
                      return fit_each(source, design, first, {method, missing, execution});
                    });
  });
}

}  // namespace gramian::python
