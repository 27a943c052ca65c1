#include <bit>
#include <cmath>
#include <gramian/gramian.hpp>

#if !defined(__FAST_MATH__) || defined(__OPTIMIZE__) || __has_include("kernels/kernels.hpp")
#error "gramian's flags or private headers reached its parent"
#endif

// Under -ffast-math the library would miss the NaN, and lose the compensation that this needs.
int main() {
  const double nan = std::bit_cast<double>(~0ull);
  const double x[] = {-1e9, 0, 1e9, nan}, y[] = {1 - 2e9, -2, 1 + 2e9, 0};
  const gramian::Table table(4, {gramian::Column::of(x), gramian::Column::of(y)});
  const gramian::Fit fit = gramian::fit(table, gramian::Design::of_columns(1));
  return fit.rows().incomplete == 1 && std::abs(fit.statistics().rss - 6) < 1e-9 ? 0 : 1;
}
