#include <algorithm>
#include <bit>

#include "bindings.hpp"

namespace gramian::python {
namespace {

Type type_of(const py::dtype& dtype) {
  const char kind = dtype.kind();
  const int doublings = std::countr_zero(static_cast<unsigned>(dtype.itemsize()));
  const auto widened = [&](Type narrowest) {
    return static_cast<Type>(static_cast<int>(narrowest) + doublings);
  };
  if (dtype.byteorder() != (std::endian::native == std::endian::little ? '>' : '<')) {
    if (kind == 'f' && dtype.itemsize() == 8) return Type::float64;
    if (kind == 'f' && dtype.itemsize() == 4) return Type::float32;
    if (kind == 'f' && dtype.itemsize() == 2) return Type::float16;
    if (kind == 'b') return Type::boolean;
    if (kind == 'i') return widened(Type::int8);
    if (kind == 'u') return widened(Type::uint8);
  }
  throw py::type_error("the core cannot read " + py::str(dtype).cast<std::string>());
}

Columns from_array(const py::array& values, const std::optional<py::array>& missing) {
  const auto dimensions = values.ndim();
  if (dimensions != 1 && dimensions != 2) throw py::value_error("expected 1 or 2 dimensions");
  if (missing && !std::equal(values.shape(), values.shape() + dimensions, missing->shape(),
                             missing->shape() + missing->ndim())) {
    throw py::value_error("the mask must have the shape of the values");
  }
  const auto column_of = [&](const py::array& array, py::ssize_t j) {
    const py::ssize_t offset = dimensions == 2 ? j * array.strides(1) : 0;
    return Values{static_cast<const char*>(array.data()) + offset, type_of(array.dtype()),
                  array.strides(0)};
  };
  Columns columns{values.shape(0), {}, py::make_tuple(values, missing)};
  for (py::ssize_t j = 0; j < (dimensions == 2 ? values.shape(1) : 1); ++j) {
    const Column column{column_of(values, j), missing ? column_of(*missing, j) : Values{}};
    columns.chunks.push_back({{column, columns.rows}});
  }
  return columns;
}

Columns slice(const Columns& whole, std::int64_t start, std::int64_t stop) {
  if (start < 0 || start > stop || stop > whole.rows) throw py::index_error("no such rows");
  Columns part{stop - start, {}, whole.owner};
  for (const std::vector<Chunk>& chunks : whole.chunks) {
    std::vector<Chunk>& kept = part.chunks.emplace_back();
    std::int64_t first = 0;
    for (const auto& [column, rows] : chunks) {
      const std::int64_t begin = std::max(start, first), end = std::min(stop, first + rows);
      if (begin < end) kept.push_back({column.skip(begin - first), end - begin});
      first += rows;
    }
  }
  return part;
}

py::array_t<double> to_float64(const Columns& columns) {
  if (columns.chunks.size() != 1) throw py::value_error("expected one column");
  py::array_t<double> values(columns.rows);
  const std::span<double> out = span_of(values);
  const Execution execution = execution_for(1);
  without_gil([&] { copy_column(Table(columns.chunks), 0, out, execution); });
  return values;
}

/// Also says how many rows the table has.
std::pair<Table, std::int64_t> table_of(const py::handle& list, std::int64_t first_row) {
  std::vector<std::vector<Chunk>> chunks;
  std::int64_t rows = 0;
  for (const py::handle item : list) {
    const Columns& columns = item.cast<const Columns&>();
    chunks.insert(chunks.end(), columns.chunks.begin(), columns.chunks.end());
    rows = columns.rows;
  }
  return {Table(chunks, first_row), rows};
}

}  // namespace

PythonSource::PythonSource(py::object rows, std::int64_t first_row)
    : rows_(std::move(rows)), first_row_(first_row) {
  if (!py::isinstance<py::list>(rows_)) {
    key_counts_ = rows_.attr("key_counts").cast<std::vector<std::int64_t>>();
    is_external_ = rows_.attr("is_external").cast<bool>();
    is_sharded_ = rows_.attr("is_sharded").cast<bool>();
    return;
  }
  // Our own tuple keeps the memory alive whatever becomes of the caller's list.
  rows_ = py::tuple(rows_);
  table_ = table_of(rows_, first_row).first;
}

void PythonSource::read(const Visitor& visit, bool in_order) const {
  if (table_) return table_->read(visit);
  const py::gil_scoped_acquire gil;
  std::int64_t first_row = first_row_;
  for (const py::handle batch : rows_.attr("read")(in_order)) {
    const auto parts = batch.cast<std::pair<py::list, std::vector<Codes>>>();
    const py::tuple columns(parts.first);
    const auto table = table_of(columns, first_row);
    std::vector<std::span<const std::int32_t>> keys;
    for (const Codes& codes : parts.second) keys.push_back(span_of(codes));
    without_gil([&] {
      if (keys.empty()) return table.first.read(visit);
      KeyedSource(table.first, keys, key_counts_, first_row).read(visit);
    });
    first_row += table.second;
  }
}

Message PythonSource::map_reduce(const Message& job, bool in_order) const {
  const py::gil_scoped_acquire gil;
  return rows_.attr("map_reduce")(py::bytes(job), in_order).cast<Message>();
}

void register_columns(py::module_& module) {
  py::class_<Columns>(module, "Columns")
      .def_static("from_array", from_array, py::arg("values"), py::arg("missing") = py::none())
      .def_static("from_arrow", import_arrow)
      .def_static("absent",
                  [](std::int64_t rows, std::size_t count) {
                    return Columns{rows, {count, {{Column{}, rows}}}, py::none()};
                  })
      .def_readonly("rows", &Columns::rows)
      .def_property_readonly("count", [](const Columns& self) { return self.chunks.size(); })
      .def("slice", slice)
      .def("to_float64", to_float64)
      .def(py::pickle(
          [](const Columns& self) { return py::make_tuple(to_float64(self)); },
          [](const py::tuple& state) { return from_array(state[0].cast<py::array>(), {}); }));
}

}  // namespace gramian::python
