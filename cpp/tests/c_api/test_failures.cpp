#include <climits>
#include <thread>

#include "c_api/handles.hpp"

#define CHECK_INVALID(words, ...) CHECK_STATUS(GRAMIAN_INVALID_ARGUMENT, words, __VA_ARGS__)

using namespace test;

namespace {

constexpr Index n = Twins::n, p = Twins::p;
constexpr int f64 = GRAMIAN_FLOAT64;
const double one = 1;

gramian_status try_fit(const Handle<gramian_data>& data, const gramian_options& options = {}) {
  const Twins other;
  gramian_fit* fit = &*other.fit;
  const gramian_status status = gramian_fit_create(&*data, &options, &fit);
  CHECK((fit == nullptr) == (status != GRAMIAN_OK));
  gramian_fit_destroy(fit);
  return status;
}

/// Every call on a fit and rows, with `room` rows in each output.
std::vector<gramian_status> passes(const gramian_fit* fit, const gramian_data* data,
                                   Index room = n) {
  Doubles out(std::max<Index>(room, 1)), wide(out.size() * p);
  const auto folds = random_codes(n, 2);
  gramian_row_outputs rows{};
  gramian_influence_outputs measures{};
  rows.leverage = measures.dffits = out.data();
  const gramian_robust_options robust{};
  const gramian_robust_outputs covariance{nullptr, wide.data(), nullptr, nullptr};
  return {gramian_row_statistics(fit, data, nullptr, &rows, room),
          gramian_influence(fit, data, nullptr, &measures, room),
          gramian_dfbetas(fit, data, nullptr, wide.data(), room * p),
          gramian_robust_covariance(fit, data, nullptr, &robust, &covariance, room + p - n),
          gramian_cross_validate(fit, data, nullptr, folds.data(), 2, nullptr, out.data(), room),
          gramian_leave_one_out(fit, data, nullptr, nullptr, out.data(), room)};
}

std::vector<gramian_status> all(gramian_status status) { return std::vector(6, status); }

}  // namespace

TEST(null_handles_are_refused) {
  const Twins t;
  const auto accumulator = accumulator_of(t.data);
  gramian_fit* fit;
  gramian_accumulator* made;
  gramian_statistics statistics;
  gramian_score score;
  double out;
  CHECK_INVALID("'data'", gramian_data_add_column(nullptr, "x", &one, f64, 0));
  CHECK_INVALID("'data'", gramian_data_add_matrix(nullptr, &one, f64, 0, 0, 0));
  CHECK_INVALID("'data'", gramian_data_add_factor(nullptr, "g", &one, f64, 0, 2));
  CHECK_INVALID("'data'", gramian_data_set(nullptr, GRAMIAN_RESPONSE, &one, f64, 0));
  CHECK_INVALID("'data'", gramian_fit_create(nullptr, nullptr, &fit));
  CHECK_INVALID("'fit'", gramian_fit_statistics(nullptr, &statistics));
  CHECK_INVALID("'fit'", gramian_fit_estimates(nullptr, &out, &out, &out, 1));
  CHECK_INVALID("'fit'", gramian_fit_columns(nullptr, nullptr, nullptr, 1));
  CHECK_INVALID("'fit'", gramian_fit_covariance(nullptr, nullptr, &out, 1));
  CHECK_INVALID("'fit'", gramian_predict(nullptr, &*t.data, nullptr, &out, &out, 1));
  CHECK_INVALID("'data'", gramian_score_rows(&*t.fit, nullptr, nullptr, &score));
  CHECK(passes(nullptr, &*t.data) == all(GRAMIAN_INVALID_ARGUMENT));
  CHECK(passes(&*t.fit, nullptr) == all(GRAMIAN_INVALID_ARGUMENT));
  CHECK_INVALID("'like'", gramian_accumulator_create(nullptr, nullptr, 0, &made));
  CHECK_INVALID("'accumulator'", gramian_accumulator_update(nullptr, &*t.data));
  CHECK_INVALID("'batch'", gramian_accumulator_update(&*accumulator, nullptr));
  CHECK_INVALID("'accumulator'", gramian_accumulator_merge(nullptr, &*accumulator));
  CHECK_INVALID("'other'", gramian_accumulator_merge(&*accumulator, nullptr));
  CHECK_INVALID("'accumulator'", gramian_accumulator_fit(nullptr, &fit));
  gramian_data_destroy(nullptr);
  gramian_fit_destroy(nullptr);
  gramian_accumulator_destroy(nullptr);
}

TEST(null_arrays_and_results_are_refused) {
  const Twins t;
  gramian_data* data = &*t.data;
  const gramian_fit* fit = &*t.fit;
  const gramian_robust_options clustered{GRAMIAN_CLUSTER, {}, 0, nullptr, nullptr};
  const gramian_robust_outputs none{};
  CHECK_INVALID("NULL", gramian_data_create(1, nullptr));
  CHECK_INVALID("NULL", gramian_data_add_column(data, "x", nullptr, f64, 1));
  CHECK_INVALID("NULL", gramian_data_add_matrix(data, nullptr, f64, 2, 2, 1));
  CHECK_INVALID("NULL", gramian_data_add_factor(data, "g", nullptr, f64, 1, 2));
  CHECK_INVALID("NULL", gramian_data_set(data, GRAMIAN_RESPONSE, nullptr, f64, 1));
  CHECK_INVALID("'fit'", gramian_fit_create(data, nullptr, nullptr));
  CHECK_INVALID("'statistics'", gramian_fit_statistics(fit, nullptr));
  CHECK_INVALID("'matrix'", gramian_fit_covariance(fit, nullptr, nullptr, p * p));
  CHECK_INVALID("'score'", gramian_score_rows(fit, data, nullptr, nullptr));
  CHECK_INVALID("'outputs'", gramian_row_statistics(fit, data, nullptr, nullptr, n));
  CHECK_INVALID("'outputs'", gramian_influence(fit, data, nullptr, nullptr, n));
  CHECK_INVALID("'matrix'", gramian_dfbetas(fit, data, nullptr, nullptr, n * p));
  CHECK_INVALID("'options'", gramian_robust_covariance(fit, data, nullptr, nullptr, &none, p));
  CHECK_INVALID("'outputs'", gramian_robust_covariance(fit, data, nullptr, &clustered, nullptr, p));
  CHECK_INVALID("clusters", gramian_robust_covariance(fit, data, nullptr, &clustered, &none, p));
  CHECK_INVALID("'folds'", gramian_shuffled_folds(2, 0, nullptr, nullptr, 1));
  CHECK_INVALID("'folds'",
                gramian_cross_validate(fit, data, nullptr, nullptr, 2, nullptr, nullptr, 0));
  CHECK_INVALID("'accumulator'", gramian_accumulator_create(data, nullptr, 0, nullptr));
  CHECK(passes(fit, data) == all(GRAMIAN_OK));
}

TEST(short_outputs_are_refused) {
  const Twins t;
  Doubles out(p * p - 1);
  CHECK_INVALID("room for 5", gramian_fit_estimates(&*t.fit, nullptr, nullptr, out.data(), p - 1));
  CHECK_INVALID("for 36", gramian_fit_covariance(&*t.fit, nullptr, out.data(), p * p - 1));
  CHECK_INVALID("for 200", gramian_predict(&*t.fit, &*t.data, nullptr, out.data(), nullptr, 35));
  for (const Index room : {n - 1, Index{0}, Index{-1}}) {
    CHECK(passes(&*t.fit, &*t.data, room) == all(GRAMIAN_INVALID_ARGUMENT));
  }
}

TEST(sizes_that_overflow_are_refused) {
  gramian_data* made;
  std::int32_t fold;
  const auto data = no_columns(1000);
  for (const Index huge : {INT64_MIN, -(Index{1} << 54), Index{1} << 54, INT64_MAX}) {
    CHECK_INVALID("2^53", gramian_data_create(huge, &made));
    CHECK_INVALID("2^53", gramian_shuffled_folds(2, 0, nullptr, &fold, huge));
    CHECK_INVALID("", gramian_data_add_column(&*data, "x", &one, f64, huge));
    CHECK_INVALID("", gramian_data_add_matrix(&*data, &one, f64, 2, 0, huge));
  }
  CHECK_INVALID("columns", gramian_data_add_matrix(&*data, &one, f64, -1, 0, 0));
  CHECK_STATUS(GRAMIAN_BAD_DATA, "GB", gramian_data_add_matrix(&*data, &one, f64, INT64_MAX, 0, 0));
  CHECK_INVALID("level", gramian_data_add_factor(&*data, "g", &one, f64, 0, 0));
  CHECK_OK(gramian_data_add_factor(&*data, "g", &one, f64, 0, INT_MAX));
  CHECK_OK(gramian_data_set(&*data, GRAMIAN_RESPONSE, &one, f64, 0));
  CHECK_STATUS(GRAMIAN_BAD_DATA, "levels", try_fit(data));
}

TEST(unknown_enumerators_are_refused) {
  const Twins t;
  const gramian_robust_outputs none{};
  for (const int bad : {-1, 10, 256}) {
    CHECK_INVALID("no type", gramian_data_add_column(&*t.data, "x", &one, bad, 0));
    CHECK_INVALID("no role", gramian_data_set(&*t.data, bad, &one, f64, 0));
    CHECK_INVALID("no method", try_fit(t.data, {0, bad, 0, {}}));
    CHECK_INVALID("no instruction set", try_fit(t.data, {0, 0, 0, {0, bad, nullptr, nullptr}}));
    const gramian_robust_options robust{bad, {}, 0, nullptr, nullptr};
    CHECK_INVALID("no estimator",
                  gramian_robust_covariance(&*t.fit, &*t.data, nullptr, &robust, &none, p));
  }
}

TEST(zero_rows_and_zero_columns) {
  const auto empty = no_columns(0), constant = no_columns(3);
  CHECK_OK(gramian_data_add_matrix(&*empty, nullptr, f64, 2, 2, 1));
  CHECK_INVALID("no response", try_fit(empty));
  CHECK_OK(gramian_data_set(&*empty, GRAMIAN_RESPONSE, nullptr, f64, 1));
  CHECK_STATUS(GRAMIAN_BAD_DATA, "no rows", try_fit(empty));

  CHECK_OK(gramian_data_add_matrix(&*constant, nullptr, f64, 0, 0, 0));
  CHECK_OK(gramian_data_set(&*constant, GRAMIAN_RESPONSE, &one, f64, 0));
  gramian_statistics statistics;
  CHECK_OK(gramian_fit_statistics(&*fit_of(constant, {1, 0, 0, {}}), &statistics));
  CHECK(statistics.coefficients == 0 && statistics.rss == 3);
  CHECK_OK(gramian_predict(&*fit_of(constant), &*no_columns(0), nullptr, nullptr, nullptr, 0));
}

TEST(each_kind_of_bad_data_has_its_status) {
  Twins t;
  CHECK_STATUS(GRAMIAN_BAD_DATA, "'x2' is missing in row 5", try_fit(t.data, {0, 0, 1, {}}));
  CHECK(passes(&*t.fit, &*data_of(t.sample, 0, n - 1)) == all(GRAMIAN_STALE_DATA));
  t.sample.columns[mixed::g][9] = 4;
  CHECK_STATUS(GRAMIAN_BAD_DATA, "'g' has a code", try_fit(t.data));
  CHECK(passes(&*t.fit, &*t.data) == all(GRAMIAN_STALE_DATA));
  t.sample.columns[mixed::g][9] = 0;
  for (Index i = 0; i < n; ++i) t.sample.columns[mixed::z][i] = t.sample.columns[mixed::x][i];
  CHECK_STATUS(GRAMIAN_INACCURATE, "cholesky", try_fit(t.data, {0, GRAMIAN_CHOLESKY, 0, {}}));
}

TEST(data_must_have_the_columns_of_the_model) {
  const Twins t;
  const auto accumulator = accumulator_of(t.data);
  const auto data = no_columns(1);
  const auto predict = [&] {
    return gramian_predict(&*t.fit, &*data, nullptr, nullptr, nullptr, 0);
  };
  CHECK_OK(gramian_data_add_matrix(&*data, &one, f64, 2, 0, 0));
  CHECK_INVALID("2 predictors, and the model 3", predict());
  CHECK_OK(gramian_data_add_factor(&*data, "g", &one, f64, 0, 4));
  CHECK_INVALID("only the model has the offset", predict());
  CHECK_INVALID("only the model has the response",
                gramian_accumulator_update(&*accumulator, &*data));
  CHECK_OK(gramian_data_set(&*t.data, GRAMIAN_FREQUENCIES, &one, f64, 0));
  CHECK_INVALID("only the data has the freq", gramian_accumulator_update(&*accumulator, &*t.data));
  CHECK_INVALID("same design", gramian_accumulator_merge(&*accumulator, &*accumulator_of(t.data)));

  const auto numbers = no_columns(1);
  CHECK_OK(gramian_data_add_matrix(&*numbers, &one, f64, 3, 0, 0));
  CHECK_INVALID("'x3'", gramian_predict(&*t.fit, &*numbers, nullptr, nullptr, nullptr, 0));
}

TEST(the_caller_can_stop_a_fit) {
  const auto endless = no_columns(Index{1} << 53);
  CHECK_OK(gramian_data_set(&*endless, GRAMIAN_RESPONSE, &one, f64, 0));
  int polls = 0;
  gramian_options options{};
  options.execution.should_stop = [](void* count) -> int {
    return ++*static_cast<int*>(count) == 2;
  };
  options.execution.context = &polls;
  CHECK_STATUS(GRAMIAN_INTERRUPTED, "stopped", try_fit(endless, options));
  CHECK(polls == 2);
}

TEST(each_thread_has_its_own_message) {
  CHECK_INVALID("'data'", gramian_data_create(1, nullptr));
  std::thread([] {
    CHECK(*gramian_error_message() == '\0');
    CHECK_INVALID("'fit'", gramian_fit_statistics(nullptr, nullptr));
  }).join();
  CHECK(gramian_error_message() == std::string("'data' is NULL"));
}

TEST(a_long_message_is_cut_between_characters) {
  std::string name = "x";
  for (int i = 0; i < 400; ++i) name += "\xc3\xa9";
  const auto data = no_columns(3);
  CHECK_OK(gramian_data_add_column(&*data, name.c_str(), &infinity, f64, 0));
  CHECK_OK(gramian_data_set(&*data, GRAMIAN_RESPONSE, &one, f64, 0));
  CHECK(try_fit(data) == GRAMIAN_BAD_DATA);
  CHECK(std::string(gramian_error_message()).ends_with("\xc3\xa9"));
}
