// Imports a column through Arrow's C stream interface, whose structs are a fixed ABI.

#include <deque>
#include <string_view>

#include "bindings.hpp"

namespace gramian::python {
namespace {

struct ArrowSchema {
  const char *format, *name, *metadata;
  std::int64_t flags, n_children;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

template <class T>
struct Owned : T {
  Owned() : T{} {}
  Owned(const Owned&) = delete;
  ~Owned() {
    if (this->release) this->release(this);
  }
};

/// Dates, times and durations are read as the integers that store them.
Type type_of(std::string_view format) {
  constexpr std::string_view in_order_of_type = "gfcsilCSILb";
  if (format.size() == 1 && in_order_of_type.find(format) != std::string_view::npos) {
    return static_cast<Type>(in_order_of_type.find(format));
  }
  if (format == "e") return Type::float16;
  if (format == "tdD" || format == "tts" || format == "ttm") return Type::int32;
  if (format.starts_with('t') && !format.starts_with("ti")) return Type::int64;
  throw py::type_error("the core cannot read the Arrow format " + std::string(format));
}

}  // namespace

Columns import_arrow(const py::object& exporter) {
  const py::object capsule = exporter.attr("__arrow_c_stream__")();
  auto* stream =
      static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
  if (!stream) throw py::error_already_set();
  const auto check = [&](int status) {
    if (status == 0) return;
    const char* cause = stream->get_last_error(stream);
    throw DataError(std::string("an Arrow column could not be read: ") + (cause ? cause : "?"));
  };
  Owned<ArrowSchema> schema;
  check(stream->get_schema(stream, &schema));
  const Type type = type_of(schema.format);

  using Arrays = std::deque<Owned<ArrowArray>>;
  auto arrays = std::make_unique<Arrays>();
  Columns columns{0, {{}}, {}};
  while (true) {
    ArrowArray& array = arrays->emplace_back();
    check(stream->get_next(stream, &array));
    if (!array.release) break;
    const Column column{{array.buffers[1], type, size_of(type)},
                        {array.null_count == 0 ? nullptr : array.buffers[0], Type::bit},
                        false};
    columns.chunks[0].push_back({column.skip(array.offset), array.length});
    columns.rows += array.length;
  }
  columns.owner = py::capsule(arrays.get(), [](void* all) { delete static_cast<Arrays*>(all); });
  arrays.release();
  return columns;
}

}  // namespace gramian::python
