#include "bindings.hpp"

namespace gramian::python {
namespace {

using Numbers = py::array_t<double, py::array::c_style | py::array::forcecast>;

State from_python(const std::map<std::string, Numbers>& arrays) {
  State state;
  for (const auto& [name, array] : arrays)
    state[name].assign(array.data(), array.data() + array.size());
  return state;
}

template <class T>
py::dict to_python(const T& value) {
  py::dict arrays;
  for (auto& [name, numbers] : without_gil([&] { return state_of(value); })) {
    arrays[name.c_str()] = to_array(std::move(numbers));
  }
  return arrays;
}

}  // namespace

void register_state(py::module_& module) {
  module.def("state_of", to_python<Fit>);
  module.def("state_of", to_python<RobustCovariance>);
  module.def("state_of", to_python<Summary>);
  module.def("restore_summary",
             [](const Design& design, const std::map<std::string, Numbers>& state) {
               return restore_summary(design, from_python(state));
             });
  module.def("restore_fit", [](const Design& design, const std::map<std::string, Numbers>& state) {
    return restore_fit(design, from_python(state));
  });
  module.def("restore_covariance", [](const Fit& fit, const std::map<std::string, Numbers>& state) {
    return restore_covariance(fit, from_python(state), false);
  });
}

}  // namespace gramian::python
