#include "support/reference.hpp"
#include "support/routes.hpp"

using namespace gramian;
using namespace test;

namespace {

std::vector<std::vector<int>> codes_of_g(const Sample& sample, std::vector<int> codes) {
  std::vector<std::vector<int>> all(sample.columns.size());
  all[mixed::g] = std::move(codes);
  return all;
}

}  // namespace

TEST(a_restated_summary_is_that_of_the_renumbered_rows) {
  const Sample before = mixed_sample(300);
  const std::vector<int> codes{2, 3, 1, 0};
  Sample after = before;
  for (double& code : after.columns[mixed::g]) {
    if (code >= 0) code = codes[static_cast<int>(code)];
  }
  const Reference expected(after);
  after.design.inputs[mixed::g].levels = 6;
  on_each_route([&](const Options& options) {
    const Summary summary = summarize(before.table(), before.design, options);
    const Fit fitted = solve(summary.restated(after.design, codes_of_g(before, codes)))[0];
    check_fit(fitted, expected);
    Doubles residuals(after.rows());
    row_statistics(fitted, after.table(), {.residuals = residuals});
    CHECK_CLOSE(residuals, expected.per_row([&](Index i) { return expected.residual(i); }),
                ten_digits, 1);
    CHECK_THROWS(StaleDataError, "changed",
                 row_statistics(fitted, after.table(0, 299), {.residuals = residuals}));
  });
}

TEST(restating_refuses_to_lose_or_to_join_levels) {
  const Sample sample = mixed_sample(100);
  const Summary summary = summarize(sample.table(), sample.design);
  const auto restate = [&](const Design& design, std::vector<int> codes) {
    return summary.restated(design, codes_of_g(sample, std::move(codes)));
  };
  CHECK_THROWS(std::invalid_argument, "of its own", restate(sample.design, {0, 1, 1, 2}));
  CHECK_THROWS(std::invalid_argument, "of its own", restate(sample.design, {0, 1, -1, 2}));
  CHECK_THROWS(std::invalid_argument, "none of", restate(sample.design, {0, 1, 2, 4}));
  CHECK_THROWS(std::invalid_argument, "a new code", restate(sample.design, {0, 1}));
  Design smaller = sample.design;
  smaller.terms.pop_back();
  CHECK_THROWS(std::invalid_argument, "only levels", restate(smaller, {0, 1, 2, 3}));
}
