// What the binding files share. They check arguments and release the GIL, and do no arithmetic.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <exception>
#include <optional>

#include "gramian/gramian.hpp"

namespace gramian::python {

namespace py = pybind11;

void register_columns(py::module_& module);
void register_design(py::module_& module);
void register_fit(py::module_& module);
void register_rows(py::module_& module);

/// Columns of equal length, and the Python objects that keep their memory alive.
struct Columns {
  std::int64_t rows = 0;
  std::vector<std::vector<Chunk>> chunks;
  py::object owner;
};

/// One column from an object with `__arrow_c_stream__`.
Columns import_arrow(const py::object& exporter);

/// Rows from a list of Columns, or from a callable that yields such a list for each batch.
class PythonSource final : public Source {
 public:
  explicit PythonSource(py::object rows);
  void read(const Visitor& visit) const override;

 private:
  py::object rows_;
  std::optional<Table> table_;
};

/// Reads the environment while the GIL guards it, and lets Ctrl-C through.
Execution execution_for(int threads);

/// Unlike py::gil_scoped_release, takes the GIL back outside any destructor: a daemon thread is
/// unwound there if the interpreter has exited.
template <class Work>
auto without_gil(Work work) {
  std::optional<decltype(work())> result;
  std::exception_ptr failure;
  PyThreadState* state = PyEval_SaveThread();
  try {
    result.emplace(work());
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  PyEval_RestoreThread(state);
  if (failure) std::rethrow_exception(failure);
  return std::move(*result);
}

/// An array that takes over the vector's memory.
py::array_t<double> to_array(std::vector<double> values);

inline std::span<double> span_of(py::array_t<double>& array) {
  return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}

}  // namespace gramian::python
