// Chooses the scaling, from a sample of the rows or from all of them.
#pragma once

#include "pack/job.hpp"
#include "pack/pass.hpp"

namespace gramian::detail {

enum class Centring {
  mean,   ///< Best for the cross-products, but the subtraction may round.
  exact,  ///< As far towards zero as every value can go without rounding.
};

/// An outlier pulls the mean of a smaller sample further. That is for work that checks its
/// accuracy.
enum class Sample { full, smaller_for_few_rows };

/// From a few rows from all along the range. A value far outside the sample's range may overflow.
/// Nothing, if the sample has no usable row or has bad data.
///
/// Only all the rows can show that a shift is exact. So Centring::exact gives no shifts here, or
/// nothing if a column seems to need one.
std::optional<Scaling> sample_scaling(const Kernels& kernels, const RowRange& range,
                                      const Layout& layout, Centring centring, Sample sample);

/// One for each packed column, then one for the weights.
using Extents = SmallVector<Extent>;

struct ExtentsJob {
  static constexpr std::string_view name = "extents";
  std::shared_ptr<const Layout> layout;
  Missing missing;

  auto fields() { return std::tie(layout, missing); }
  Extents sum(Team& team, const Source& source) const;
  void merge(Extents& extents, const Extents& later) const;
};

/// Takes a pass over all the rows.
Scaling survey_scaling(Team& team, const Source& source, std::shared_ptr<const Layout> layout,
                       Missing missing, Centring centring);

}  // namespace gramian::detail
