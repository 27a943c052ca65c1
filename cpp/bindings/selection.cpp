#include "bindings.hpp"

namespace gramian::python {
namespace {

using OutcomePair = std::pair<std::int64_t, double>;

OutcomePair pair_of(Outcome outcome) { return {outcome.rank, outcome.unexplained}; }

std::vector<OutcomePair> neighbours(const Submodel& model, const std::vector<int>& terms) {
  const Execution execution = execution_for(1);
  std::vector<OutcomePair> pairs;
  for (const Outcome outcome : without_gil([&] { return model.neighbours(terms, execution); })) {
    pairs.push_back(pair_of(outcome));
  }
  return pairs;
}

py::list search(const Fit& scope, int max_size, std::vector<std::vector<int>> margins,
                double effort, const py::object& progress) {
  SubsetOptions options{max_size, std::move(margins), effort};
  if (!progress.is_none()) {
    options.progress = [&](std::int64_t models) {
      const py::gil_scoped_acquire gil;
      progress(models);
    };
  }
  const Execution execution = execution_for(1);
  py::list subsets;
  for (const Subset& best : without_gil([&] { return best_subsets(scope, options, execution); })) {
    subsets.append(py::make_tuple(best.terms, pair_of(best.outcome)));
  }
  return subsets;
}

}  // namespace

void register_selection(py::module_& module) {
  py::class_<Submodel>(module, "Submodel")
      .def(py::init([](const Fit& scope, const std::vector<int>& terms) {
        return without_gil([&] { return Submodel(scope, terms); });
      }))
      .def("outcome", [](const Submodel& model) { return pair_of(model.outcome()); })
      .def("toggle", &Submodel::toggle)
      .def("neighbours", neighbours);
  module.def("best_subsets", search);
}

}  // namespace gramian::python
