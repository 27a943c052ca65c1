#include "bindings.hpp"

namespace gramian::python {
namespace {

void register_fingerprint(py::module_& module) {
  using Pair = std::pair<std::uint64_t, std::int64_t>;
  module.def("fingerprint", [](const Columns& columns) {
    if (columns.chunks.size() != 1) throw py::value_error("expected one column");
    const Execution execution = execution_for(1);
    const auto print = without_gil([&] { return Fingerprint::of(columns.chunks[0], execution); });
    return Pair(print.hash, print.rows);
  });
  module.def("join_fingerprints", [](Pair earlier, Pair later) {
    const auto print =
        Fingerprint{earlier.first, earlier.second}.followed_by({later.first, later.second});
    return Pair(print.hash, print.rows);
  });
}

}  // namespace

void register_summary(py::module_& module) {
  register_fingerprint(module);
  py::class_<Summary>(module, "Summary")
      .def("rows", [](const Summary& summary) { return summary.rows(); })
      .def("merged_with",
           [](const Summary& summary, const Summary& other) {
             return without_gil([&] { return summary.merged_with(other); });
           })
      .def("restated",
           [](const Summary& summary, const Design& design,
              const std::vector<std::vector<int>>& codes) {
             return without_gil([&] { return summary.restated(design, codes); });
           })
      .def("solve", [](const Summary& summary, int threads) {
        const Execution execution = execution_for(threads);
        return without_gil([&] { return solve(summary, execution); });
      });
  module.def("summarize", [](py::object rows, std::int64_t first_row, const Design& design,
                             Method method, Missing missing, int threads) {
    const PythonSource source(std::move(rows), first_row);
    const Options options{method, missing, execution_for(threads)};
    return without_gil([&] { return summarize(source, design, options); });
  });
}

}  // namespace gramian::python
