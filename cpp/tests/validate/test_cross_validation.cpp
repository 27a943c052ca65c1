#include <algorithm>
#include <climits>
#include <cmath>

#include "support/reference.hpp"
#include "support/routes.hpp"

using namespace gramian;
using namespace test;

namespace {

using Folds = std::vector<std::int32_t>;

struct Refits {
  Reals predictions, rmse;

  Refits(const Sample& sample, const Folds& folds, int k) : predictions(folds.size(), missing) {
    for (int fold = 0; fold < k; ++fold) {
      const Reference r(sample, [&](Index i) { return folds[i] == fold; });
      Real squares = 0, weight = 0;
      for (Index i = 0; i < sample.rows(); ++i) {
        if (folds[i] != fold || r.weights[i] == 0) continue;
        predictions[i] = r.offsets[i] + r.y[i] - r.residual(i);
        squares += r.weights[i] * r.residual(i) * r.residual(i);
        weight += r.weights[i];
      }
      rmse.push_back(std::sqrt(squares / weight));
    }
  }
};

}  // namespace

TEST(folds_score_as_refits_do) {
  for (const Index rows : {239, 240, 241, 721, 30'000}) {
    const Context context(rows, "rows");
    const Sample sample = mixed_sample(rows);
    Folds folds = random_codes(rows, 4);
    for (std::int32_t& fold : folds) --fold;
    const Refits expected(sample, folds, 3);
    on_each_route([&](const Options& options) {
      Doubles predictions(rows), rmse;
      for (const Score& s :
           cross_validate(sample.fit(options), sample.table(), folds, 3, predictions)) {
        rmse.push_back(s.rmse);
      }
      CHECK_CLOSE(predictions, expected.predictions, ten_digits, 1);
      CHECK_CLOSE(rmse, expected.rmse, ten_digits);
    });
  }
}

TEST(leaving_one_out_agrees_with_refits_even_for_an_outlier) {
  Sample sample = numeric_sample(60, 3);
  sample.columns[0][17] = 1e6;
  Folds own(60);
  for (int i = 0; i < 60; ++i) own[i] = i;
  const Refits expected(sample, own, 60);
  on_each_isa([&] {
    Doubles predictions(60);
    const Score pooled = leave_one_out(sample.fit(), sample.table(), predictions);
    CHECK_CLOSE(predictions, expected.predictions, ten_digits, 1);
    CHECK_CLOSE(pooled.rmse, std::sqrt(dot(expected.rmse, expected.rmse) / 60), ten_digits);
  });
}

TEST(shuffled_folds_are_even_and_depend_on_the_seed) {
  for (const Index rows : {1, 2, 50, 32'767, 32'768, 32'769, 70'000}) {
    Folds folds(rows, -1), other(rows);
    shuffled_folds(folds, 7, 1);
    shuffled_folds(other, 7, 2);
    CHECK(rows < 50 || folds != other);
    for (int fold = 0; fold < 7; ++fold) {
      CHECK(std::count(folds.begin(), folds.end(), fold) == rows / 7 + (fold < rows % 7));
    }
  }
}

TEST(bad_folds_are_refused) {
  const Sample sample = numeric_sample(50, 2);
  const auto with = [&](const Folds& folds, int k) {
    return cross_validate(sample.fit(), sample.table(), folds, k);
  };
  CHECK_THROWS(std::invalid_argument, "below k", with(Folds(50, 3), 3));
  CHECK_THROWS(std::invalid_argument, "below k", with(Folds(50, INT32_MAX), 3));
  CHECK_THROWS(std::invalid_argument, "each row", with(Folds(49), 3));
  CHECK_THROWS(std::invalid_argument, "below k", with(Folds(50, -1), 0));
  CHECK_THROWS(DataError, "none can train", with(Folds(50), 2));
  CHECK_THROWS(DataError, "GB", with(Folds(50), INT_MAX));
  CHECK(with(Folds(50, INT32_MIN), 2)[1].rows == 0);
}
