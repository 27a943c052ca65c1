#include "bindings.hpp"

namespace gramian::python {
namespace {

/// What work(source, predictions, execution) returns, and the predictions if they are wanted.
template <class Work>
py::tuple with_predictions(const Fit& fit, py::object rows, bool wanted, int threads, Work work) {
  py::array_t<double> predictions(wanted ? fit.rows().read : 0);
  const std::span<double> out = span_of(predictions);
  const auto scores =
      run_pass(std::move(rows), threads, [&](const Source& source, const Execution& execution) {
        return work(source, out, execution);
      });
  return py::make_tuple(scores, predictions);
}

}  // namespace

void register_validation(py::module_& module) {
  module.def("shuffled_folds", [](std::int64_t rows, int k, std::uint64_t seed, int threads) {
    Codes folds(rows);
    const std::span<std::int32_t> out(folds.mutable_data(), rows);
    const Execution execution = execution_for(threads);
    without_gil([&] { shuffled_folds(out, k, seed, execution); });
    return folds;
  });
  module.def("cross_validate",
             [](const Fit& fit, py::object rows, int k, bool predicts, int threads) {
               return with_predictions(fit, std::move(rows), predicts, threads,
                                       [&](const Source& source, auto out, const auto& execution) {
                                         return cross_validate(fit, source, {}, k, out, execution);
                                       });
             });
  module.def("leave_one_out", [](const Fit& fit, py::object rows, bool predicts, int threads) {
    return with_predictions(fit, std::move(rows), predicts, threads,
                            [&](const Source& source, auto out, const auto& execution) {
                              return leave_one_out(fit, source, out, execution);
                            });
  });
}

}  // namespace gramian::python
