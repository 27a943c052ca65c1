#include <map>

#include "bindings.hpp"

namespace gramian::python {
namespace {

template <class Outputs>
using Members = std::map<std::string, std::span<double> Outputs::*>;

const Members<RowStatistics> row_statistic_members{
    {"fitted", &RowStatistics::fitted},
    {"residuals", &RowStatistics::residuals},
    {"weighted_residuals", &RowStatistics::weighted_residuals},
    {"leverage", &RowStatistics::leverage}};

const Members<Influence> influence_members{{"leverage", &Influence::leverage},
                                           {"std_resid", &Influence::standardized},
                                           {"student_resid", &Influence::studentized},
                                           {"cooks_d", &Influence::cooks_distance},
                                           {"dffits", &Influence::dffits},
                                           {"covratio", &Influence::covariance_ratio},
                                           {"sigma", &Influence::sigma_without}};

/// Binds a pass that gives an array with a row for each output that is named.
template <class Outputs, class Pass>
auto named_outputs(const Members<Outputs>& members, Pass pass) {
  return [&members, pass](const Fit& fit, const std::vector<std::string>& names, int threads,
                          py::object rows, std::int64_t count) {
    py::array_t<double> values({std::int64_t{std::ssize(names)}, count});
    Outputs out;
    for (std::size_t i = 0; i < names.size(); ++i) {
      out.*members.at(names[i]) = span_of(values).subspan(i * count, count);
    }
    run_pass(std::move(rows), threads, [&](const Source& source, const Execution& execution) {
      pass(fit, source, out, execution);
    });
    return values;
  };
}

/// The transpose of a matrix with a row for each of the fit's.
template <class Pass>
py::array_t<double> by_columns(Pass pass, std::int64_t columns, const Fit& fit, py::object rows,
                               int threads) {
  py::array_t<double> values({columns, fit.rows().read});
  const std::span<double> out = span_of(values);
  run_pass(std::move(rows), threads, [&](const Source& source, const Execution& execution) {
    pass(fit, source, out, execution);
  });
  return values;
}

py::tuple predictions(const Fit& fit, py::object rows, std::int64_t count, bool with_errors,
                      const RobustCovariance* covariance, int threads) {
  py::array_t<double> values(count), errors(with_errors ? count : 0);
  const Predictions out{span_of(values), span_of(errors), covariance};
  const auto unpredictable =
      run_pass(std::move(rows), threads, [&](const Source& source, const Execution& execution) {
        return predict(fit, source, out, execution);
      });
  return py::make_tuple(values, errors, unpredictable);
}

}  // namespace

void register_rows(py::module_& module) {
  py::class_<Score>(module, "Score")
      .def_readonly("rows", &Score::rows)
      .def_readonly("unpredictable", &Score::unpredictable)
      .def_readonly("rmse", &Score::rmse)
      .def_readonly("mae", &Score::mae)
      .def_readonly("r2", &Score::r2)
      .def("merged_with", &Score::merged_with)
      .def(py::pickle(
          [](const Score& s) {
            return py::make_tuple(s.rows, s.unpredictable, s.rmse, s.mae, s.r2, s.mean,
                                  s.deviation);
          },
          [](const py::tuple& state) {
            const auto real = [&](int place) { return state[place].cast<double>(); };
            return Score{state[0].cast<std::int64_t>(),
                         state[1].cast<std::int64_t>(),
                         real(2),
                         real(3),
                         real(4),
                         real(5),
                         real(6)};
          }));
  module.def("row_statistics", named_outputs(row_statistic_members, row_statistics));
  module.def("influence", named_outputs(influence_members, influence));
  module.def("model_matrix", [](const Fit& fit, py::object rows, int threads) {
    return by_columns(model_matrix, std::ssize(fit.structure().columns), fit, rows, threads);
  });
  module.def(
      "model_matrix_of_new", [](const Fit& fit, std::int64_t count, int threads, py::object rows) {
        py::array_t<double> values({std::int64_t{std::ssize(fit.structure().columns)}, count});
        const std::span<double> out = span_of(values);
        run_pass(std::move(rows), threads, [&](const Source& source, const Execution& how) {
          model_matrix_of_new(fit, source, out, how);
        });
        return values;
      });
  module.def("dfbetas", [](const Fit& fit, py::object rows, int threads) {
    return by_columns(dfbetas, fit.statistics().rank, fit, rows, threads);
  });
  module.def("rows_of_each", [](const Fit& fit, py::object rows, bool residuals, int threads) {
    const auto pass = [&](const Fit&, const Source& source, auto out, const Execution& execution) {
      const std::span<double> none;
      rows_of_each(fit, source, residuals ? none : out, residuals ? out : none, execution);
    };
    return by_columns(pass, fit.responses(), fit, rows, threads);
  });
  module.def("predict_each", [](const Fit& fit, std::int64_t count, int threads, py::object rows) {
    py::array_t<double> values({std::int64_t{fit.responses()}, count});
    const std::span<double> out = span_of(values);
    const auto unpredictable =
        run_pass(std::move(rows), threads, [&](const Source& source, const Execution& execution) {
          return predict_each(fit, source, out, execution);
        });
    return py::make_tuple(values, unpredictable);
  });
  module.def("predict", predictions);
  module.def("score", [](const Fit& fit, py::object rows, int threads) {
    return run_pass(std::move(rows), threads,
                    [&](const Source& source, const Execution& execution) {
                      return score(fit, source, execution);
                    });
  });
}

}  // namespace gramian::python
