#include "bindings.hpp"

namespace gramian::python {

void register_shards(py::module_& module) {
  module.def("sum_shard", [](const Message& job, int threads, py::object rows) {
    return py::bytes(
        run_pass(std::move(rows), threads, [&](const Source& source, const Execution& execution) {
          return sum_shard(job, source, execution);
        }));
  });
  module.def("merge_sums", [](const Message& job, const std::vector<Message>& sums) {
    const Execution execution = execution_for(1);
    return py::bytes(without_gil([&] { return merge_sums(job, sums, execution); }));
  });
  module.def("finish_job", [](const Message& job, int threads, const Message& sums) {
    const Execution execution = execution_for(threads);
    return py::bytes(without_gil([&] { return finish_job(job, sums, execution); }));
  });
}

}  // namespace gramian::python
