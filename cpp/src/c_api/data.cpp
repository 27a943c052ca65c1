#include "c_api/data.hpp"

#include <utility>

#include "c_api/boundary.hpp"
#include "pack/limits.hpp"

using namespace gramian;
using namespace gramian::detail;

namespace {

static_assert(GRAMIAN_FLOAT32 == int(Type::float32) && GRAMIAN_INT8 == int(Type::int8) &&
              GRAMIAN_UINT8 == int(Type::uint8) && GRAMIAN_UINT64 == int(Type::uint64));

constexpr const char* role_names[] = {"response", "weights", "frequencies", "offset"};

std::int64_t in_bytes(std::int64_t step, Type type) {
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(step, size_of(type), &bytes)) {
    throw std::invalid_argument("a step overflows when counted in bytes");
  }
  return bytes;
}

Column column_of(const gramian_data& data, const void* first, int type_code, std::int64_t step) {
  if (!first && data.rows > 0) throw std::invalid_argument("a column's pointer is NULL");
  const Type type = enumerator(type_code, Type::uint64, "type");
  const Column column{{first, type, in_bytes(step, type)}};
  require_addressable(column, data.rows);
  return column;
}

/// Adds all of the columns or none.
void add_predictors(gramian_data& data, const std::vector<Column>& columns, const char* name,
                    std::optional<int> levels) {
  const std::size_t before = data.inputs.size();
  try {
    for (const Column& column : columns) {
      const std::string number = std::to_string(data.inputs.size() + 1);
      data.inputs.push_back({name ? name : std::string("x").append(number), levels});
      data.predictors.push_back(column);
    }
  } catch (...) {
    data.inputs.resize(before);
    data.predictors.resize(before);
    throw;
  }
}

}  // namespace

Design gramian_data::design(bool intercept) const {
  if (!roles[GRAMIAN_RESPONSE]) throw std::invalid_argument("the data has no response");
  Design design;
  design.inputs = inputs;
  design.intercept = intercept;
  design.finds_constant = true;
  bool spans_constant = intercept;
  for (int j = 0; j < std::ssize(inputs); ++j) {
    const bool full = inputs[j].levels && !std::exchange(spans_constant, true);
    design.terms.push_back({{Part{{j}, full ? Coding::full : Coding::treatment}}});
  }
  const auto add_input = [&](gramian_role role) -> std::optional<int> {
    if (!roles[role]) return std::nullopt;
    design.inputs.push_back({role_names[role]});
    return static_cast<int>(design.inputs.size()) - 1;
  };
  design.responses = {*add_input(GRAMIAN_RESPONSE)};
  design.weights = add_input(GRAMIAN_WEIGHTS);
  design.frequencies = add_input(GRAMIAN_FREQUENCIES);
  if (const auto offset = add_input(GRAMIAN_OFFSET)) design.offsets = {*offset};
  return design;
}

Table gramian_data::table(const Design& design, Reading reading) const {
  if (inputs.size() != design.terms.size()) {
    throw std::invalid_argument("the data has " + std::to_string(inputs.size()) +
                                " predictors, and the model " +
                                std::to_string(design.terms.size()));
  }
  for (std::size_t j = 0; j < inputs.size(); ++j) {
    if (inputs[j].levels == design.inputs[j].levels) continue;
    throw std::invalid_argument("'" + inputs[j].name +
                                "' differs from the model's predictor in its number of levels");
  }
  std::vector<Column> columns = predictors;
  const auto add_column = [&](gramian_role role, bool in_model, bool is_read) {
    if (is_read && in_model != roles[role].has_value()) {
      throw std::invalid_argument(std::string("only the ") + (in_model ? "model" : "data") +
                                  " has the " + role_names[role]);
    }
    if (in_model) columns.push_back(roles[role].value_or(Column{}));
  };
  add_column(GRAMIAN_RESPONSE, true, reading != Reading::predictors);
  add_column(GRAMIAN_WEIGHTS, design.weights.has_value(), reading == Reading::everything);
  add_column(GRAMIAN_FREQUENCIES, design.frequencies.has_value(), reading == Reading::everything);
  add_column(GRAMIAN_OFFSET, !design.offsets.empty(), true);
  return {rows, std::move(columns)};
}

gramian_status gramian_data_create(int64_t rows, gramian_data** data) {
  return create(data, "data", [&] { return gramian_data{end_of_rows(0, rows)}; });
}

void gramian_data_destroy(gramian_data* data) { delete data; }

gramian_status gramian_data_add_column(gramian_data* data, const char* name, const void* first,
                                       int type, int64_t step) {
  return guarded([&] {
    const Column column = column_of(required(data, "data"), first, type, step);
    add_predictors(*data, {column}, name, std::nullopt);
  });
}

gramian_status gramian_data_add_matrix(gramian_data* data, const void* first, int type,
                                       int64_t columns, int64_t row_step, int64_t column_step) {
  return guarded([&] {
    required(data, "data");
    if (columns == 0) return;
    const Values leftmost = column_of(*data, first, type, row_step).values;
    check_width(columns);
    add_predictors(*data, matrix_columns(leftmost, columns, in_bytes(column_step, leftmost.type)),
                   nullptr, std::nullopt);
  });
}

gramian_status gramian_data_add_factor(gramian_data* data, const char* name, const void* codes,
                                       int type, int64_t step, int levels) {
  return guarded([&] {
    if (levels < 1) throw std::invalid_argument("a factor needs at least one level");
    const Column column = column_of(required(data, "data"), codes, type, step);
    add_predictors(*data, {column}, name, levels);
  });
}

gramian_status gramian_data_set(gramian_data* data, int role, const void* first, int type,
                                int64_t step) {
  return guarded([&] {
    const Column column = column_of(required(data, "data"), first, type, step);
    data->roles[enumerator(role, GRAMIAN_OFFSET, "role")] = column;
  });
}
