#include "reduce/moments.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "gramian/errors.hpp"
#include "pack/filled_cells.hpp"

namespace gramian::detail {

Moments::Moments(std::shared_ptr<const Layout> of)
    : layout(std::move(of)),
      scaling(*layout),
      cross(layout->width),
      noise(layout->width),
      tally(*layout) {}

DoubleDouble Moments::unshifted(Index i, Index j) const {
  if (shift(i) == 0 && shift(j) == 0) return cross(i, j);
  const DoubleDouble sum_j = cross(0, j) + cross(0, 0) * shift(j);
  return cross(i, j) + cross(0, i) * shift(j) + sum_j * shift(i);
}

SmallVector<double> Moments::packed_squares() const {
  SmallVector<double> squares(layout->packed());
  for (Index j = 0; j < layout->width; ++j) {
    squares[layout->packed_column(j)] += unshifted(j, j).high;
  }
  return squares;
}

bool Moments::is_near_zero(Index j) const {
  if (j == 0 || !layout->design.intercept) return true;
  const double sum = unshifted(0, j).high;
  return sum * (sum / cross(0, 0).high) <= (1 - 0x1p-10) * unshifted(j, j).high;
}

bool Moments::has_exact_columns() const {
  return method != Method::cholesky || noise[0] < rounded_sum_error * 0x1p-10 * cross(0, 0).high;
}

void Moments::estimate_noise() {
  const double error = method == Method::cholesky ? rounded_sum_error : exact_sum_error;
  for (Index j = 0; j < layout->width; ++j) noise[j] = error * cross(j, j).high;
}

// Column j becomes ratio_j * column_j + step_j * ones.
void Moments::rescale(const Scaling& to) {
  if (to == scaling) return;
  const Index width = layout->width;
  const double root_weight_ratio = std::sqrt(to.weight_scale) / std::sqrt(scaling.weight_scale);
  const SmallVector<double> squares = packed_squares();
  SmallVector<double> ratio(width);
  std::vector<DoubleDouble> step(width), half_moved_sum(width);
  for (Index j = 0; j < width; ++j) {
    const Index packed = layout->packed_column(j);
    const double value_ratio = squares[packed] == 0 ? 1 : to.scale[packed] / scale(j);
    ratio[j] = value_ratio * root_weight_ratio;
    if (j < layout->dense) step[j] = DoubleDouble(shift(j) * value_ratio) - to.shift[j];
  }
  const DoubleDouble total_weight = cross(0, 0).scaled(ratio[0] * ratio[0]);
  const double ones_error = std::sqrt(noise[0]) * ratio[0];
  for (Index j = 0; j < width; ++j) {
    half_moved_sum[j] =
        cross(0, j).scaled(ratio[0] * ratio[j]) + (step[j] * total_weight).scaled(0.5);
    noise[j] = std::pow(std::sqrt(noise[j]) * ratio[j] + std::abs(step[j].high) * ones_error, 2);
  }
  for (Index i = 0; i < width; ++i) {
    for (Index j = i; j < width; ++j) {
      cross(i, j) = cross(i, j).scaled(ratio[i] * ratio[j]);
      if (i < layout->dense)
        cross(i, j) += step[i] * half_moved_sum[j] + step[j] * half_moved_sum[i];
    }
  }
  scaling = to;
}

Moments Moments::moved(std::shared_ptr<const Layout> to, std::span<const Index> places) const {
  Moments result(std::move(to));
  result.scaling = scaling;
  result.tally = tally;
  result.digits = digits;
  if (!digits.empty())
    result.digits.resize(result.layout->design.inputs.size() + result.layout->origins);
  result.method = method;
  result.threads = threads;
  for (Index i = 0; i < layout->width; ++i) {
    if (places[i] < 0) continue;
    result.noise[places[i]] = noise[i];
    for (Index j = i; j < layout->width; ++j) {
      if (places[j] >= 0) result.cross(places[i], places[j]) = cross(i, j);
    }
  }
  return result;
}

/// For the cells that have rows in another layout of the design.
void Moments::make_room(const Layout& other) {
  auto wider = with_cells_of(other, layout);
  if (wider == layout) return;
  check_width(wider->width);
  std::vector<Index> places(layout->width, -1);
  std::iota(places.begin(), places.begin() + layout->dense, 0);
  for (std::size_t g = 0; g < layout->groups.size(); ++g) {
    const CellGroup &from = layout->groups[g], &to = wider->groups[g];
    for (Index combination = 0; combination < from.combinations(); ++combination) {
      const Index cell = from.cell_of(combination);
      if (!from.is_spare(cell)) places[from.first + cell] = to.first + to.cell_of(combination);
    }
  }
  *this = moved(std::move(wider), places);
}

void Moments::merge(Moments other) {
  make_room(*other.layout);
  other.make_room(*layout);
  const auto total_weight = [](const Moments& m) {
    return m.cross(0, 0).high / m.scaling.weight_scale;
  };
  // Keeping the heavier side's shift bounds what moving the other's can cost.
  if (total_weight(other) > total_weight(*this)) std::swap(*this, other);
  tally.merge(other.tally);
  threads = std::max(threads, other.threads);
  if (other.tally.rows.used() == 0) return;
  digits.resize(std::max(digits.size(), other.digits.size()));
  for (std::size_t input = 0; input < other.digits.size(); ++input) {
    digits[input].merge(other.digits[input]);
  }
  if (other.method == Method::cholesky || method == Method::precise) method = other.method;

  Scaling common = scaling;
  common.weight_scale = std::min(scaling.weight_scale, other.scaling.weight_scale);
  const SmallVector<double> squares = packed_squares(), other_squares = other.packed_squares();
  for (Index j = 1; j < layout->packed(); ++j) {
    // The scale of a column of zeros says nothing.
    if (other_squares[j] == 0 || (squares[j] != 0 && scaling.scale[j] <= other.scaling.scale[j])) {
      continue;
    }
    common.scale[j] = other.scaling.scale[j];
    common.shift[j] = squares[j] == 0 ? 0 : scaling.shift[j] * (common.scale[j] / scaling.scale[j]);
  }
  rescale(common);
  other.rescale(common);
  for (Index i = 0; i < layout->width; ++i) {
    noise[i] += other.noise[i];
    for (Index j = i; j < layout->width; ++j) cross(i, j) += other.cross(i, j);
  }
}

void require_no_effects(const Layout& layout) {
  if (!layout.absorbs()) return;
  throw DataError(
      "fixed effects depend on all the rows at once, so their summaries are not made apart, merged "
      "or stored; if their levels are few, fit them as ordinary factors");
}

}  // namespace gramian::detail
