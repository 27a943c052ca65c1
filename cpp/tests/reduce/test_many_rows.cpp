#include <cmath>

#include "support/reference.hpp"
#include "support/routes.hpp"

using namespace gramian;
using namespace test;

namespace {

constexpr Index many = (Index{1} << 31) + 1001;

/// `many` copies of one value, and then five of another.
std::vector<Chunk> two_values(const double (&values)[2]) {
  return {{Column::of(&values[0], 0), many}, {Column::of(&values[1], 0), 5}};
}

}  // namespace

TEST(more_rows_than_an_int_can_count) {
  const double y[] = {3, 1'000'003};
  const Fit fitted = fit(Table({two_values(y)}), Design::of_columns(0));
  const Real n = many + 5, rss = 1e12L * 5 * many / n;
  CHECK(fitted.rows().read == many + 5 && fitted.statistics().residual_df == many + 4);
  CHECK_CLOSE(fitted.estimates().coefficients[0], 3 + 5e6L / n, ten_digits);
  CHECK_CLOSE(fitted.estimates().standard_errors[0], std::sqrt(rss / (n - 1) / n), ten_digits);
}

TEST(row_numbers_beyond_an_int_reach_error_messages) {
  Sample sample = numeric_sample(10, 1);
  sample.columns[0][7] = infinity;
  Accumulator accumulator(sample.design, {}, Index{1} << 32);
  CHECK_THROWS(InfiniteValueError, "row 4294967303", accumulator.update(sample.table()));
}
