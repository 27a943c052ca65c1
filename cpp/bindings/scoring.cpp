#include "bindings.hpp"

namespace gramian::python {
namespace {

py::tuple as_tuple(Equation equation) {
  py::list effects;
  for (auto& values : equation.effects) effects.append(to_array(std::move(values)));
  return py::make_tuple(equation.constant, to_array(std::move(equation.centres)),
                        to_array(std::move(equation.coefficients)), effects);
}

}  // namespace

void register_scoring(py::module_& module) {
  // `predict` keeps the GIL, so threads may share one.
  py::class_<RowPredictor>(module, "RowPredictor")
      .def(py::init([](const Fit& fit) { return RowPredictor(fit, execution_for(1)); }))
      .def("predict", [](RowPredictor& self, const std::vector<double>& inputs) {
        return self.predict(inputs);
      });
  module.def("prediction_rule", [](const Fit& fit) {
    PredictionRule rule = without_gil([&] { return prediction_rule(fit); });
    py::list conditions;
    for (Equation& condition : rule.conditions) conditions.append(as_tuple(std::move(condition)));
    return py::make_tuple(as_tuple(std::move(rule.value)), conditions);
  });
}

}  // namespace gramian::python
