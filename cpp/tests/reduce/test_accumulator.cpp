#include <utility>

#include "support/reference.hpp"
#include "support/routes.hpp"

using namespace gramian;
using namespace test;

namespace {

/// Hands over its rows ten at a time, each time numbered from 0, and may then break down.
struct Stream final : Source {
  const Sample& sample;
  bool breaks;

  Stream(const Sample& rows, bool breaks_at_end) : sample(rows), breaks(breaks_at_end) {}

  void read(const Visitor& visit) const override {
    for (Index begin = 0; begin < sample.rows(); begin += 10) {
      sample.table(begin, begin + 10).read(visit);
    }
    if (breaks) throw std::runtime_error("the stream broke");
  }
};

void check_fit_and_rows(const Fit& fitted, const Sample& sample) {
  const Reference expected(sample);
  check_fit(fitted, expected);
  Doubles residuals(sample.rows());
  row_statistics(fitted, sample.table(), {.residuals = residuals});
  CHECK_CLOSE(residuals, expected.per_row([&](Index i) { return expected.residual(i); }),
              ten_digits, 1);
}

}  // namespace

TEST(batches_of_any_size_add_up_to_the_whole) {
  const Sample sample = mixed_sample(900);
  on_each_route([&](const Options& options) {
    Accumulator accumulator(sample.design, options);
    Index begin = 0;
    for (const Index end : {0, 1, 5, 6, 6, 263, 900}) {
      accumulator.update(sample.table(std::exchange(begin, end), end));
    }
    CHECK(accumulator.fit().solver().method == options.method);
    check_fit_and_rows(accumulator.fit(), sample);
  });
}

TEST(a_stream_is_numbered_on_from_batch_to_batch) {
  Sample sample = mixed_sample(200);
  Accumulator accumulator(sample.design);
  accumulator.update(Stream(sample, false));
  check_fit_and_rows(accumulator.fit(), sample);
  sample.columns[mixed::y][33] = infinity;
  CHECK_THROWS(InfiniteValueError, "row 233", accumulator.update(Stream(sample, false)));
}

TEST(shards_merge_in_any_order_and_then_go_on) {
  const Sample sample = mixed_sample(400);
  const auto shard = [&](Index begin, Index end) {
    Accumulator accumulator(sample.design, {}, begin);
    accumulator.update(sample.table(begin, end));
    return accumulator;
  };
  Accumulator total = shard(250, 300);
  total.merge(shard(0, 100));
  total.merge(restore_summary(sample.design, state_of(shard(100, 250).summary())));
  total.update(sample.table(300, 400));
  check_fit_and_rows(total.fit(), sample);
}

TEST(a_failed_call_changes_nothing) {
  Sample sample = mixed_sample(200);
  Accumulator accumulator(sample.design, {}, 5), untouched = accumulator;
  for (Accumulator* each : {&accumulator, &untouched}) each->update(sample.table(0, 100));

  CHECK_THROWS(std::runtime_error, "broke", accumulator.update(Stream(sample, true)));
  CHECK_THROWS(std::invalid_argument, "design",
               accumulator.merge(Accumulator(Design::of_columns(1))));
  sample.columns[mixed::g][199] = 4;
  CHECK_THROWS(DataError, "row 204", accumulator.update(sample.table(100, 200)));

  for (Accumulator* each : {&accumulator, &untouched}) each->update(sample.table(100, 199));
  CHECK(same_bits(state_of(accumulator.summary()), state_of(untouched.summary())));
}

TEST(merging_with_itself_doubles_the_rows) {
  const Sample sample = numeric_sample(50, 2);
  Accumulator accumulator(sample.design);
  accumulator.update(sample.table());
  accumulator.merge(accumulator);
  CHECK(accumulator.summary().rows().read == 100);
  CHECK_CLOSE(accumulator.fit().statistics().rss, 2 * Reference(sample).rss, ten_digits);
}

TEST(misuse_is_refused_early) {
  Design design = Design::of_columns(2);
  CHECK_THROWS(std::invalid_argument, "no response", Accumulator(Design{}));
  CHECK_THROWS(std::invalid_argument, "numbered", Accumulator(design, {}, -1));
  CHECK_THROWS(DataError, "no rows", Accumulator(design).fit());

  design.terms.pop_back();
  design.responses = {1, 2};
  Accumulator accumulator(design);
  accumulator.update(numeric_sample(9, 2).table());
  CHECK_THROWS(std::invalid_argument, "one response", accumulator.fit());
  CHECK(accumulator.fit_each().size() == 2);
}
