#include <cmath>

#include "support/reference.hpp"
#include "support/routes.hpp"

using namespace gramian;
using namespace test;

namespace {

Summary summary_of(const Sample& sample, Index begin, Index end, const Options& options = {}) {
  return summarize(sample.table(begin, end), sample.design, options);
}

void check_merges_both_ways(const Sample& sample, Index cut) {
  const Reference expected(sample);
  on_each_route([&](const Options& options) {
    const Summary first = summary_of(sample, 0, cut, options);
    const Summary second = summary_of(sample, cut, sample.rows(), options);
    check_fit(solve(first.merged_with(second))[0], expected);
    check_fit(solve(second.merged_with(first))[0], expected);
  });
}

}  // namespace

TEST(a_cut_may_fall_anywhere) {
  for (const Index cut : {0, 1, 6, 150, 299, 300}) {
    const Context context("cut", cut);
    check_merges_both_ways(mixed_sample(300), cut);
  }
}

TEST(parts_may_differ_in_scale) {
  for (const mixed::Input input : {mixed::z, mixed::y, mixed::weights}) {
    for (const double scale : {0.0, 0x1p-400, 0x1p-9, 0x1p9, 0x1p400}) {
      const Context context("input", input, "times", scale);
      Sample sample = mixed_sample(400);
      for (Index i = 0; i < 150; ++i) sample.columns[input][i] *= scale;
      check_merges_both_ways(sample, 150);
    }
  }
}

TEST(parts_may_differ_in_shift) {
  Sample near = numeric_sample(400, 2);
  for (Index i = 0; i < 150; ++i) near.columns[0][i] += 40;
  check_merges_both_ways(near, 150);

  const Reference expected(near);
  Sample far = near;
  for (double& x : far.columns[0]) x += 0x1p30;
  on_each_route([&](const Options& options) {
    const Summary all =
        summary_of(far, 0, 150, options).merged_with(summary_of(far, 150, 400, options));
    const Reals& b = expected.coefficients;
    CHECK_CLOSE(solve(all)[0].estimates().coefficients, Reals{b[0] - 0x1p30 * b[1], b[1], b[2]},
                ten_digits);
  });
}

TEST(levels_are_decided_after_the_last_merge) {
  Sample sample = mixed_sample(400);
  for (Index i = 0; i < 400; ++i) sample.columns[mixed::g][i] = double(i < 100 ? 3 : i % 3);
  CHECK_THROWS(DataError, "only one level", solve(summary_of(sample, 0, 100)));
  check_merges_both_ways(sample, 100);
}

TEST(a_merge_is_as_coarse_as_its_coarsest_part) {
  const Sample sample = numeric_sample(100, 2);
  const Summary coarse = summary_of(sample, 0, 10, {Method::cholesky});
  const Summary fine = summary_of(sample, 10, 100);
  CHECK(solve(fine)[0].solver().method == Method::precise);
  CHECK(solve(fine.merged_with(coarse))[0].solver().method == Method::cholesky);
  CHECK(solve(coarse.merged_with(fine))[0].solver().method == Method::cholesky);
}

TEST(different_designs_do_not_merge) {
  CHECK_THROWS(
      std::invalid_argument, "same design",
      summary_of(numeric_sample(9, 1), 0, 9).merged_with(summary_of(mixed_sample(9), 0, 9)));
}

TEST(a_count_of_rows_cannot_overflow) {
  Summary summary = summary_of(numeric_sample(8, 1), 0, 8);
  for (int doubling = 0; doubling < 50; ++doubling) summary = summary.merged_with(summary);
  CHECK(summary.rows().read == Index{1} << 53);
  CHECK_THROWS(std::invalid_argument, "2^53", summary.merged_with(summary));
}

TEST(any_subset_of_terms_is_fitted_from_the_summary) {
  const Sample whole = mixed_sample(500);
  on_each_route([&](const Options& options) {
    const Summary summary = summary_of(whole, 0, 500, options);
    for (unsigned subset = 0; subset < 16; ++subset) {
      const Context context("subset", subset);
      Sample part = whole;
      part.design.terms.clear();
      for (int t = 3; t >= 0; --t) {
        if (subset >> t & 1) part.design.terms.push_back(whole.design.terms[t]);
      }
      for (Term& term : part.design.terms) term.parts.back().coding = Coding::sum;
      const Fit fitted = solve(summary.for_terms(part.design.terms))[0];
      const Reference expected(part);
      check_fit(fitted, expected);
      Doubles residuals(500);
      row_statistics(fitted, whole.table(), {.residuals = residuals});
      CHECK_CLOSE(residuals, expected.per_row([&](Index i) { return expected.residual(i); }),
                  ten_digits, 1);
    }
    CHECK_THROWS(std::invalid_argument, "no such term",
                 summary.for_terms({{{{{mixed::z}}, {{mixed::g}}}}}));
  });
}
