#pragma once

#include <memory>

#include "gramian/gramian.h"
#include "support/check.hpp"
#include "support/sample.hpp"

#define CHECK_OK(...) CHECK_STATUS(GRAMIAN_OK, "", __VA_ARGS__)

/// The error message must contain `words`.
#define CHECK_STATUS(status, words, ...) \
  test::check_status(HERE(#__VA_ARGS__), __VA_ARGS__, status, words)

namespace test {

inline void check_status(Place place, gramian_status status, gramian_status expected,
                         const char* words) {
  const std::string message = gramian_error_message();
  if (status == expected && message.find(words) != std::string::npos) return;
  fail(place, std::to_string(status).append(": ").append(message));
}

template <class T>
using Handle = std::shared_ptr<T>;

inline Handle<gramian_data> no_columns(Index rows) {
  gramian_data* data;
  CHECK_OK(gramian_data_create(rows, &data));
  return {data, gramian_data_destroy};
}

/// mixed_sample without its interaction, which C cannot express.
inline Sample additive_sample(Index rows) {
  Sample sample = mixed_sample(rows);
  sample.design.terms.pop_back();
  return sample;
}

/// Rows of an additive_sample.
inline Handle<gramian_data> data_of(const Sample& sample, Index begin, Index end) {
  const auto at = [&](mixed::Input input) { return sample.columns[input].data() + begin; };
  const auto data = no_columns(end - begin);
  CHECK_OK(gramian_data_set(&*data, GRAMIAN_OFFSET, at(mixed::offset), GRAMIAN_FLOAT64, 1));
  CHECK_OK(gramian_data_add_column(&*data, "x", at(mixed::x), GRAMIAN_FLOAT64, 1));
  CHECK_OK(gramian_data_add_column(&*data, nullptr, at(mixed::z), GRAMIAN_FLOAT64, 1));
  CHECK_OK(gramian_data_set(&*data, GRAMIAN_RESPONSE, at(mixed::y), GRAMIAN_FLOAT64, 1));
  CHECK_OK(gramian_data_add_factor(&*data, "g", at(mixed::g), GRAMIAN_FLOAT64, 1, 4));
  CHECK_OK(gramian_data_set(&*data, GRAMIAN_WEIGHTS, at(mixed::weights), GRAMIAN_FLOAT64, 1));
  return data;
}

inline Handle<gramian_fit> fit_of(const Handle<gramian_data>& data,
                                  const gramian_options& options = {}) {
  gramian_fit* fit;
  CHECK_OK(gramian_fit_create(&*data, &options, &fit));
  return {fit, gramian_fit_destroy};
}

inline Handle<gramian_accumulator> accumulator_of(const Handle<gramian_data>& like,
                                                  Index first_row = 0) {
  gramian_accumulator* accumulator;
  CHECK_OK(gramian_accumulator_create(&*like, nullptr, first_row, &accumulator));
  return {accumulator, gramian_accumulator_destroy};
}

/// One model through both APIs.
struct Twins {
  static constexpr Index n = 200, p = 6;

  Sample sample = additive_sample(n);
  gramian::Table table = sample.table();
  gramian::Fit expected = sample.fit();
  Handle<gramian_data> data = data_of(sample, 0, n);
  Handle<gramian_fit> fit = fit_of(data);
};

}  // namespace test
