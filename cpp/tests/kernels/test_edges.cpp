// Sizes on both sides of every place where the kernels or the passes cut their work.

#include "support/reference.hpp"
#include "support/routes.hpp"

using namespace gramian;
using namespace test;

namespace {

void check_routes(const Sample& sample) {
  const Context context(sample.rows(), "rows of", sample.columns.size(), "inputs");
  const Reference expected(sample);
  on_each_route([&](const Options& options) {
    const Fit fitted = sample.fit(options);
    CHECK(fitted.solver().method == options.method);
    check_fit(fitted, expected);
    check_covariance(fitted.xtx_inverse(), expected.inverse);
  });
}

void check_paired_sums(const Sample& sample) {
  const Context context(sample.rows(), "rows of", sample.columns.size(), "inputs");
  const Reference expected(sample);
  on_each_isa([&] {
    const Fit fitted = sample.fit({Method::cholesky});
    check_fit(fitted, expected);
    check_covariance(fitted.xtx(), expected.xtx);
  });
}

}  // namespace

TEST(the_forced_instruction_set_is_the_one_that_runs) {
  std::vector<Isa> ran;
  on_each_isa([&] { ran.push_back(numeric_sample(10, 1).fit().solver().isa); });
  CHECK(ran == supported_isas());
  CHECK(numeric_sample(10, 1).fit().solver().isa == ran.back());
  setenv("GRAMIAN_ISA", "mmx", 1);
  CHECK_THROWS(std::invalid_argument, "baseline", numeric_sample(10, 1).fit());
}

// Tiles are up to 8 wide, the solve's strips 24 and its patches 48. It changes precision at 32.
TEST(every_narrow_width) {
  for (int predictors = 0; predictors <= 50; ++predictors) {
    check_routes(numeric_sample(203, predictors));
  }
}

// Memory is looked at from 256, and a strip of the Gram matrix ends at 192.
TEST(widths_around_patches_and_strips) {
  for (const int predictors : {94, 95, 96, 190, 191, 192, 254}) {
    check_routes(numeric_sample(2 * predictors + 1, predictors));
  }
}

// Winograd's kernel starts at 224 columns with the ones, in panels of 24. It runs on AMD's cores
// with AVX-512. Its sums restart every 64 rows, and its blocks have up to 512.
TEST(sizes_around_the_paired_kernel) {
  for (const int predictors : {222, 223, 224, 238, 239, 240}) {
    check_paired_sums(numeric_sample(505, predictors));
  }
  for (const Index rows : {447, 448, 449, 512, 513, 1025}) {
    check_paired_sums(numeric_sample(rows, 223));
  }
}

TEST(every_short_length) {
  for (Index rows = 4; rows <= 66; ++rows) check_routes(numeric_sample(rows, 2));
}

// Blocks have up to 128 or 256 rows. At this width, runs double in number at 4096 and 8192 rows.
TEST(lengths_around_blocks_and_runs) {
  for (const Index edge : {128, 256, 512, 4096, 8192}) {
    for (const Index rows : {edge - 1, edge, edge + 1}) check_routes(numeric_sample(rows, 30));
  }
}

TEST(factors_and_weights_around_blocks_and_runs) {
  for (const Index edge : {64, 256, 512, 2 * (65'536 / 5)}) {
    for (const Index rows : {edge - 1, edge, edge + 1}) check_routes(mixed_sample(rows));
  }
}

// Grouped sums are taken a vector of numeric columns at a time.
TEST(a_factor_beside_every_narrow_width) {
  for (int predictors = 1; predictors <= 18; ++predictors) {
    Sample sample = numeric_sample(150, predictors);
    sample.design.inputs[0].levels = 3;
    for (Index i = 0; i < 150; ++i) sample.columns[0][i] = double(i % 7 % 3);
    check_routes(sample);
  }
}
