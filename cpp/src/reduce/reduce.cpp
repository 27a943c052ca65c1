#include "reduce/reduce.hpp"

#include "gramian/errors.hpp"
#include "pack/absorption.hpp"
#include "pack/filled_cells.hpp"
#include "pack/survey.hpp"
#include "reduce/affordable.hpp"
#include "reduce/routes.hpp"

namespace gramian::detail {
namespace {

/// Whether the precise route would take about 100 microseconds or less, or is bound to be needed.
/// With under 2.5% more rows than columns, even independent columns are too nearly collinear.
bool is_small(Index rows, const Layout& layout) {
  const Index cells = rows * layout.packed();
  return rows <= layout.width + layout.width / 40 ||
         (cells <= 1 << 15 && cells * layout.packed() <= 1 << 21 && layout.width <= 128);
}

bool is_well_scaled(const Moments& moments) {
  const SmallVector<double> squares = moments.packed_squares();
  return std::all_of(squares.begin(), squares.end(), is_safe);
}

/// Gives new moments a scaling that will probably do, if one can be had without a pass.
bool guess_scaling(const Kernels& kernels, const RowRange& range, Centring centring,
                   Moments& moments) {
  const Layout& layout = *moments.layout;
  // So few exact products take no longer than a sample would, and are tried unscaled.
  constexpr Index few_products = 1 << 15;
  if (centring == Centring::exact && range.rows() <= few_products / layout.width / layout.width) {
    return true;
  }
  const Sample sample = moments.method == Method::qr ? Sample::full : Sample::smaller_for_few_rows;
  std::optional<Scaling> sampled = sample_scaling(kernels, range, layout, centring, sample);
  if (sampled) moments.scaling = *std::move(sampled);
  return sampled.has_value();
}

/// Whether the columns that looked badly scaled are just all zero, so that the sums stand.
bool only_zeros_are_small(const Moments& moments, const Scaling& surveyed) {
  const SmallVector<double> squares = moments.packed_squares();
  for (std::size_t j = 0; j < squares.size(); ++j) {
    const bool is_zero = j > 0 && squares[j] == 0 && surveyed.scale[j] == moments.scaling.scale[j];
    if (!is_zero && !is_safe(squares[j])) return false;
  }
  return true;
}

/// Columns are scaled by their largest values, which a wide range of weights can all but erase.
void require_weighty_columns(const Moments& moments) {
  if (!moments.layout->weighted() || moments.tally.rows.used() == 0) return;
  const SmallVector<double> squares = moments.packed_squares();
  for (std::size_t j = 1; j < squares.size(); ++j) {
    if (squares[j] > 0x1p-400 || (squares[j] == 0 && moments.scaling.scale[j] == 1)) continue;
    throw DataError(moments.layout->describe(moments.layout->products[j]) +
                    " is large only in rows whose weights are under 1e-120 of the largest, which "
                    "float64 cannot span; multiply the rows by the roots of their weights instead");
  }
}

/// Batches that are in hand, and so can be read again whatever they came from.
struct HeldBatches final : Source {
  std::span<const Batch> batches;

  explicit HeldBatches(std::span<const Batch> held) : batches(held) {}
  void read(const Visitor& visit) const override { visit(batches); }
};

void reduce_range(Team& team, const HeldBatches& rows, const RowRange& range, Method method,
                  Missing missing, Moments& moments) {
  const Layout& layout = *moments.layout;
  if (method == Method::automatic) {
    method = is_small(range.rows(), layout) ? Method::precise : Method::cholesky;
  }
  moments.method = method;
  const auto route = method == Method::qr ? reduce_by_householder : reduce_by_gram;
  const auto reduce_under = [&](Scaling scaling) {
    moments.scaling = std::move(scaling);
    moments.tally = Tally(layout);
    route(team, range, missing, moments);
  };

  if (layout.absorption) {
    reduce_under(layout.absorption->scaling);
    return moments.estimate_noise();
  }
  const Centring centring = method == Method::precise ? Centring::exact : Centring::mean;
  bool is_centred = guess_scaling(team.kernels(), range, centring, moments);
  if (is_centred) route(team, range, missing, moments);
  for (Index j = 1; is_centred && centring == Centring::exact && j < layout.dense; ++j) {
    is_centred = moments.is_near_zero(j);
  }
  if (!is_centred || !is_well_scaled(moments)) {
    Scaling surveyed = survey_scaling(team, rows, moments.layout, missing, centring);
    if (!is_centred || !only_zeros_are_small(moments, surveyed)) reduce_under(std::move(surveyed));
  }
  require_weighty_columns(moments);
  moments.estimate_noise();
}

}  // namespace

std::shared_ptr<Moments> ReduceJob::sum(Team& team, const Source& source) const {
  std::shared_ptr<Moments> total;
  const auto visit = [&](std::span<const Batch> batches) {
    const RowRange range(batches);
    if (range.rows() == 0) return;
    auto own = total ? total->layout : layout;
    if (!layout->absorbs()) own = with_cells_of(team, range, std::move(own));
    if (own != layout) require_affordable(team, *own);
    auto moments = std::make_shared<Moments>(std::move(own));
    reduce_range(team, HeldBatches(batches), range, method, missing, *moments);
    if (sampling == Sampling::digits) {
      sample_digits(team.kernels(), range, *layout, moments->digits);
    }
    if (total) return total->merge(std::move(*moments));
    total = std::move(moments);
  };
  source.read(std::cref(visit));
  return total ? total : std::make_shared<Moments>(layout);
}

std::shared_ptr<Moments> reduce(Team& team, const Source& source,
                                const std::shared_ptr<const Layout>& layout, Method method,
                                Missing missing, Sampling sampling) {
  if (!layout->absorption) require_no_effects(*layout);
  auto moments = run_job(team, source, ReduceJob{layout, method, missing, sampling});
  if (layout->absorption) moments->layout = layout;
  if (source.is_external()) moments->tally.checksum = unchecked_rows;
  return moments;
}

}  // namespace gramian::detail
