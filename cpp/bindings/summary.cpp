#include "bindings.hpp"

namespace gramian::python {
namespace {

void register_fingerprint(py::module_& module) {
  using Print = TableFingerprint;
  using Fields = std::tuple<std::uint64_t, std::int64_t, std::uint64_t, std::vector<std::uint64_t>>;
  static constexpr auto numbers_of = [](const Print& print) {
    return Fields(print.in_order.hash, print.in_order.rows, print.in_any_order, print.columns);
  };
  static constexpr auto print_of = [](const Fields& numbers) {
    const auto& [hash, rows, in_any_order, columns] = numbers;
    return Print{{hash, rows}, in_any_order, columns};
  };
  module.def("fingerprint", [](const std::vector<Columns>& table) {
    std::vector<std::vector<Chunk>> chunks;
    for (const Columns& columns : table)
      chunks.insert(chunks.end(), columns.chunks.begin(), columns.chunks.end());
    const Execution execution = execution_for(1);
    return numbers_of(without_gil([&] { return Print::of(chunks, execution); }));
  });
  module.def("join_fingerprints", [](const Fields& earlier, const Fields& later) {
    return numbers_of(print_of(earlier).followed_by(print_of(later)));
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
  module.def(
      "usable_rows", [](py::object rows, std::int64_t count, const Design& design, int threads) {
        py::array_t<std::uint8_t> flags(count);
        const std::span<std::uint8_t> out(flags.mutable_data(), count);
        run_pass(std::move(rows), threads, [&](const Source& source, const Execution& execution) {
          mark_usable_rows(source, design, out, execution);
        });
        return flags;
      });
  module.def("summarize", [](py::object rows, std::int64_t first_row, const Design& design,
                             Method method, Missing missing, int threads) {
    const PythonSource source(std::move(rows), first_row);
    const Options options{method, missing, execution_for(threads)};
    return without_gil([&] { return summarize(source, design, options); });
  });
}

}  // namespace gramian::python
