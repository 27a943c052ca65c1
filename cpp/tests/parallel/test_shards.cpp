#include <algorithm>

#include "support/reference.hpp"
#include "support/routes.hpp"

using namespace gramian;
using namespace test;

namespace {

using Codes = std::vector<std::int32_t>;

class External final : public Source {
 public:
  explicit External(Table table) : table_(std::move(table)) {}
  void read(const Visitor& visit) const override { table_.read(visit); }
  bool is_external() const override { return true; }

 private:
  Table table_;
};

/// A sample in three shards, of which the second is empty. Nothing may read it whole.
class Sharded final : public Source, Shards {
 public:
  explicit Sharded(const Sample& sample, std::vector<Codes> keys = {})
      : sample_(sample), keys_(std::move(keys)) {}

  void read(const Visitor&) const override { fail(HERE("the rows"), "have travelled"); }
  bool is_external() const override { return true; }
  const Shards* shards() const override { return this; }

  std::vector<Index> key_counts() const override {
    std::vector<Index> counts;
    for (const Codes& key : keys_) counts.push_back(std::ranges::max(key) + 1);
    return counts;
  }

  Message map_reduce(const Message& job, bool) const override {
    const Index cut = sample_.rows() / 3;
    const Message first[] = {sum(job, 0, cut), sum(job, cut, cut)};
    const Message both[] = {merge_sums(job, first), sum(job, cut, sample_.rows())};
    return finish_job(job, merge_sums(job, both));
  }

 private:
  Message sum(const Message& job, Index begin, Index end) const {
    std::vector<Column> columns;
    for (const Doubles& column : sample_.columns) columns.push_back(Column::of(&column[begin]));
    std::vector<std::span<const std::int32_t>> keys;
    for (const Codes& key : keys_) keys.push_back(std::span(key).subspan(begin, end - begin));
    const External rows(Table(end - begin, columns));
    return sum_shard(job, KeyedSource(rows, keys, key_counts()));
  }

  const Sample& sample_;
  std::vector<Codes> keys_;
};

}  // namespace

TEST(shards_give_the_fit_of_all_their_rows) {
  const Sample sample = mixed_sample(2000);
  on_each_route([&](const Options& options) {
    check_fit(fit(Sharded(sample), sample.design, options), Reference(sample));
  });
}

TEST(shards_give_every_robust_covariance) {
  const Sample sample = mixed_sample(2000);
  const Codes first = random_codes(sample.rows(), 61), second = random_codes(sample.rows(), 97);
  const Fit own = fit(Sharded(sample), sample.design);
  const auto check = [&](RobustOptions options, const std::vector<Codes>& keys) {
    const Context context("estimator", int(options.estimator), "ways", keys.size());
    const Doubles errors = robust_covariance(own, Sharded(sample, keys), options).standard_errors;
    options.clusters.assign(keys.begin(), keys.end());
    CHECK_CLOSE(errors, robust_covariance(sample.fit(), sample.table(), options).standard_errors,
                ten_digits);
  };
  check({Estimator::hc1}, {});
  check({Estimator::hc3}, {});
  check({.estimator = Estimator::newey_west, .lags = 4}, {});
  check({Estimator::cluster}, {first});
  check({Estimator::cluster}, {first, second});
}

TEST(shards_are_cross_validated) {
  const Sample sample = mixed_sample(2000);
  const Codes folds = random_codes(sample.rows(), 4);
  const Fit own = fit(Sharded(sample), sample.design), whole = sample.fit();
  const auto scores = cross_validate(own, Sharded(sample, {folds}), {}, 4);
  const auto expected = cross_validate(whole, sample.table(), folds, 4);
  for (int fold = 0; fold < 4; ++fold) {
    CHECK(scores[fold].rows == expected[fold].rows);
    CHECK_CLOSE(scores[fold].rmse, expected[fold].rmse, ten_digits);
  }
  CHECK_CLOSE(leave_one_out(own, Sharded(sample)).rmse, leave_one_out(whole, sample.table()).rmse,
              ten_digits);
}

TEST(shards_absorb_fixed_effects) {
  Sample sample = mixed_sample(2000);
  sample.design.terms.resize(2);
  sample.design.terms.push_back({{Part{{mixed::g}}}});
  const Reference on_dummies(sample);
  sample.design.terms.resize(2);
  sample.design.intercept = false;
  sample.design.absorbed = {mixed::g};
  const Estimates own = fit(Sharded(sample), sample.design).estimates();
  for (int j = 0; j < 2; ++j) {
    CHECK_CLOSE(own.coefficients[j], on_dummies.coefficients[j + 1], ten_digits);
    CHECK_CLOSE(own.standard_errors[j], on_dummies.standard_errors()[j + 1], ten_digits);
  }
}
