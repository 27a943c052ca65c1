#include "support/reference.hpp"
#include "support/routes.hpp"

using namespace gramian;
using namespace test;

TEST(each_part_has_the_fit_of_its_rows_and_the_parts_merge) {
  const Sample sample = mixed_sample(3000);
  const std::vector<std::int32_t> codes = random_codes(sample.rows(), 3);
  on_each_isa([&] {
    const std::vector<Summary> parts =
        summarize_by(sample.fit(), KeyedSource(sample.table(), {codes}));
    CHECK(parts.size() == 3);
    for (int part = 0; part < 3; ++part)
      check_fit(solve(parts[part])[0],
                Reference(sample, [&](Index i) { return codes[i] != part; }));
    check_fit(solve(parts[0].merged_with(parts[2]))[0],
              Reference(sample, [&](Index i) { return codes[i] == 1; }));
  });
}

TEST(scores_are_summed_within_clusters_and_merge) {
  const Sample sample = mixed_sample(900);
  const Reference r(sample);
  // The odd codes have no rows.
  std::vector<std::int32_t> codes = random_codes(sample.rows(), 10);
  Reals expected(10 * r.p());
  for (Index i = 0; i < sample.rows(); ++i) {
    for (Index j = 0; r.weights[i] != 0 && j < r.p(); ++j)
      expected[codes[i] * r.p() + j] += r.weights[i] * r.residual(i) * r.x[i][j];
    codes[i] *= 2;
  }
  ClusterScores scores = cluster_scores(sample.fit(), KeyedSource(sample.table(), {codes}));
  CHECK(scores.width == r.p() && scores.clusters.size() == 10 && scores.clusters.back() == 18);
  CHECK_CLOSE(scores.sums, expected, ten_digits, 1);

  scores.merge({r.p(), {1, 18}, Doubles(2 * r.p(), 1)});
  expected.insert(expected.begin() + r.p(), r.p(), 1);
  for (Index j = 0; j < r.p(); ++j) expected[10 * r.p() + j] += 1;
  CHECK(scores.clusters.size() == 11 && scores.clusters[1] == 1);
  CHECK_CLOSE(scores.sums, expected, ten_digits, 1);
}

TEST(a_coarse_first_reading_is_escalated) {
  Sample sample = numeric_sample(2000, 3);
  for (Index i = 0; i < sample.rows(); ++i)
    sample.columns[1][i] = sample.columns[0][i] + 0x1p-13 * sample.columns[1][i];
  const FirstReading first{summarize(sample.table(), sample.design, {Method::cholesky})};
  CHECK_THROWS(DataError, "", solve(first.summary));
  check_fit(fit_each(sample.table(), sample.design, first)[0], Reference(sample), 1e-9);
}
