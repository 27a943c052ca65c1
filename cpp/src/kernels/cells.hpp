// Cross-products with factors: grouped sums and cross-tabulations, in double-double.
#pragma once

#include "kernels/simd.hpp"

namespace gramian::detail {
namespace {

void add_rows_by_cell(double* sums, CellValues values, const double* row_major, Index width,
                      Index rows) {
  const auto each_vector = [&](auto add) {
    for (Index j = 0; j < width; j += lanes) {
      for (Index row = 0; row < rows; ++row) {
        double* sum = sums + 2 * (values.cells[row] * width + j);
        Vec high = load(sum), low = load(sum + lanes);
        add(high, low, load(row_major + row * width + j), row);
        store(sum, high);
        store(sum + lanes, low);
      }
    }
  };
  if (!values.high) {
    // The errors of plain sums have so few digits that `low` can collect them unnormalised.
    return each_vector([](Vec& high, Vec& low, Vec x, Index) {
      Vec error;
      high = two_sum(high, x, error);
      low += error;
    });
  }
  each_vector([&](Vec& high, Vec& low, Vec x, Index row) {
    add_product(high, low, x, broadcast(values.high[row]),
                broadcast(values.low ? values.low[row] : 0));
    renormalize(high, low);
  });
}

void add_by_cell_pair(double* sums, CellValues values, Index spread, const int32_t* other_cells,
                      const double* other, Index rows) {
  const auto sum_at = [&](Index row) {
    return sums + 2 * (values.cells[row] * spread + other_cells[row]);
  };
  if (!values.high) {
    for (Index row = 0; row < rows; ++row) *sum_at(row) += other[row];
    return;
  }
  for (Index row = 0; row < rows; ++row) {
    const double product = values.high[row] * other[row];
    double error = detail::product_error(values.high[row], other[row], product);
    if (values.low) error += values.low[row] * other[row];
    double* sum = sum_at(row);
    add_pair(sum[0], sum[1], product, error);
  }
}

}  // namespace
}  // namespace gramian::detail
