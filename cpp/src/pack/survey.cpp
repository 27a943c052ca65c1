#include "pack/survey.hpp"

#include <cmath>
#include <limits>

#include "gramian/errors.hpp"

namespace gramian::detail {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// The mean of 256 rows is within a sixteenth of a standard deviation, and even that of 32 costs no
// digit. A strip takes as long as 50 rows of a pass.
constexpr Index fewest_strips = 4, most_strips = 32, rows_per_strip = 1024;
constexpr Index survey_block_rows = 256;

// A column whose mean is within this many of its ranges of zero seldom turns out to need a shift.
constexpr double most_ranges_from_zero = 3;

Extents no_extents(const Layout& layout) {
  return Extents(layout.packed() + 1, {infinity, -infinity, 0});
}

void widen(Extent& extent, Extent other) {
  extent = {std::min(extent.min, other.min), std::max(extent.max, other.max),
            extent.weighted_sum + other.weighted_sum};
}

struct Surveyor {
  const Kernels& kernels;
  const Layout& layout;
  Extents extents = no_extents(layout);

  void add(const Block& block) {
    const double* weights = block.weights_or_keep();
    for (Index j = 0; j <= layout.packed(); ++j) {
      const double* values = j < layout.packed() ? block.column(j) : weights;
      widen(extents[j], kernels.extent(values, weights, block.packed.rows));
    }
  }

  Extents finish() { return std::exchange(extents, no_extents(layout)); }
};

bool has_rows(const Extents& extents) { return extents[0].min <= extents[0].max; }

/// The exponent that brings a magnitude near 1, within what keeps both it and its inverse normal.
int normalizing_exponent(double magnitude) {
  return magnitude == 0 ? 0 : std::clamp(-std::ilogb(magnitude), -1000, 1000);
}

// A multiple of the coarsest spacing among the values, between them and zero, subtracts exactly.
double exact_shift(double min, double max) {
  if (max < 0) return -exact_shift(-max, -min);
  if (min <= 0) return 0;
  const double spacing = std::nextafter(max, infinity) - max;
  return std::floor(min / spacing) * spacing;
}

Scaling scaling_from(const Extents& extents, const Layout& layout, Centring centring) {
  Scaling scaling(layout);
  if (!has_rows(extents)) return scaling;
  // A few rows may then outweigh the rest by so much that only a shift to them saves its digits.
  if (extents.back().max > 0x1p40 * extents.back().min) centring = Centring::mean;
  for (Index j = 1; j <= layout.packed(); ++j) {
    const auto [min, max, weighted_sum] = extents[j];
    const double magnitude = std::max(-min, max);
    if (!std::isfinite(magnitude)) {
      throw DataError((j < layout.packed() ? layout.describe(layout.products[j]) : "a weight") +
                      " overflows float64; change the units of its columns");
    }
    if (j == layout.packed()) {
      scaling.weight_scale = std::ldexp(1, normalizing_exponent(magnitude) & ~1);
      break;
    }
    const double scale = scaling.scale[j] = std::ldexp(1, normalizing_exponent(magnitude));
    if (!(layout.design.intercept || layout.absorbs()) || j >= layout.dense) continue;
    const double mean = weighted_sum / extents[0].weighted_sum;
    scaling.shift[j] = centring == Centring::mean && std::isfinite(mean)
                           ? std::clamp(mean, min, max) * scale
                           : exact_shift(min * scale, max * scale);
  }
  return scaling;
}

}  // namespace

std::optional<Scaling> sample_scaling(const Kernels& kernels, const RowRange& range,
                                      const Layout& layout, Centring centring, Sample sample) {
  const Scaling unscaled(layout);
  Packer packer(kernels, {layout, unscaled}, max_lanes);
  Surveyor surveyor{kernels, layout};
  const Index spacing = std::max(range.rows() / most_strips, max_lanes);
  const Index strips = sample == Sample::full
                           ? most_strips
                           : std::clamp(range.rows() / rows_per_strip, fewest_strips, most_strips);
  const Index step = most_strips / strips * spacing;
  try {
    for (Index begin = (spacing - max_lanes) / 2; begin < range.rows(); begin += step) {
      range.pack(packer, begin, std::min(begin + max_lanes, range.rows()), max_lanes,
                 [&](const Block& block) { surveyor.add(block); });
    }
    if (!has_rows(surveyor.extents)) return std::nullopt;
    Scaling scaling = scaling_from(surveyor.extents, layout, Centring::mean);
    if (centring == Centring::mean) return scaling;
    for (Index j = 1; j < layout.dense; ++j) {
      const double range_of_values = surveyor.extents[j].max - surveyor.extents[j].min;
      const double mean = std::exchange(scaling.shift[j], 0) / scaling.scale[j];
      if (std::abs(mean) > most_ranges_from_zero * range_of_values) return std::nullopt;
    }
    return scaling;
  } catch (const DataError&) {
    // A pass in row order will report the first such fault, which this may not be.
  }
  return std::nullopt;
}

Extents ExtentsJob::sum(Team& team, const Source& source) const {
  const Scaling unscaled(*layout);
  Extents extents = no_extents(*layout);
  pass_over(
      team, source, PackingRules{*layout, unscaled, missing}.with_effects(), {survey_block_rows},
      [&] { return Surveyor{team.kernels(), *layout}; },
      [&](const Extents& run) { merge(extents, run); });
  return extents;
}

void ExtentsJob::merge(Extents& extents, const Extents& later) const {
  for (std::size_t j = 0; j < later.size(); ++j) widen(extents[j], later[j]);
}

Scaling survey_scaling(Team& team, const Source& source, std::shared_ptr<const Layout> layout,
                       Missing missing, Centring centring) {
  return scaling_from(run_job(team, source, ExtentsJob{layout, missing}), *layout, centring);
}

}  // namespace gramian::detail
