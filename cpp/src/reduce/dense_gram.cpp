#include "reduce/dense_gram.hpp"

#include "kernels/dispatch.hpp"

namespace gramian::detail {
namespace {

// Each lane sums its share of a block in float64, and more terms would raise rounded_sum_error.
// Paired sums restart within a block, which can then be longer.
constexpr Index most_terms_per_lane = 64, dot_block_rows = 256, paired_block_rows = 512;

// Below this, balancing a block costs more than pairing its products saves.
constexpr Index fewest_paired_columns = 224;

bool pairing_pays(const Kernels& kernels, Index columns) {
  return kernels.add_paired_gram && columns >= fewest_paired_columns && has_separate_adders();
}

}  // namespace

DenseGram::DenseGram(const Kernels& kernels, Index columns, bool exact, Index crossed,
                     std::span<const char> wanted)
    : kernels_(kernels),
      columns_(columns),
      products_(exact                            ? Products::exact
                : pairing_pays(kernels, crossed) ? Products::paired
                                                 : Products::rounded),
      block_rows_(products_ == Products::paired
                      ? paired_block_rows
                      : std::min(dot_block_rows, most_terms_per_lane * kernels.lanes)),
      tiling_(columns, crossed, wanted, block_rows_,
              exact                           ? kernels.exact_tile
              : products_ == Products::paired ? kernels.paired_tile
                                              : kernels.rounded_tile,
              kernels.lanes) {}

Buffer<double> DenseGram::make_scratch(Index most_rows) const {
  if (products_ != Products::paired)
    return Buffer<double>(exact() ? round_up(columns_, max_lanes) : 0);
  const Index rows = std::min(round_up(most_rows, max_lanes), block_rows_);
  return Buffer<double>((rows + 2) * round_up(columns_, kernels_.paired_tile.height));
}

void DenseGram::add(Buffer<double>& sums, Columns block, Buffer<double>& scratch, Planes weighted,
                    Lookahead next) const {
  sums.resize(length());
  for (Index top = 0; top < block.rows; top += block_rows_) {
    const Columns part{block.data + top, block.stride, columns_,
                       std::min(block_rows_, block.rows - top)};
    const Planes times_weights =
        weighted.high ? Planes{weighted.high + top, weighted.low + top, weighted.stride} : Planes{};
    prepare(part, scratch, times_weights);
    add_tiles(sums.data(), part, scratch, times_weights, tiling_.tiles(), next);
  }
}

void DenseGram::prepare(Columns block, Buffer<double>& scratch, Planes weighted) const {
  block.count = columns_;
  if (products_ == Products::paired) kernels_.fill_panels(block, scratch.data());
  if (exact()) kernels_.norms(scratch.data(), block, weighted.high ? weighted.high : block.data);
}

void DenseGram::add_tiles(double* sums, Columns block, const Buffer<double>& scratch,
                          Planes weighted, TileList tiles, Lookahead next) const {
  if (products_ == Products::rounded) {
    kernels_.add_rounded_gram(block, tiles, sums, next);
  } else if (products_ == Products::paired) {
    kernels_.add_paired_gram(scratch.data(), block.rows, tiles, sums, next);
  } else {
    kernels_.add_exact_gram(block, weighted, scratch.data(), tiles, sums, next);
  }
}

void DenseGram::merge(Buffer<double>& sums, Buffer<double> other) const {
  if (sums.empty()) {
    sums = std::move(other);
  } else {
    kernels_.add_sums(sums.data(), other.data(), std::ssize(other));
  }
}

void DenseGram::unpack(Team& team, const Buffer<double>& sums, SymmetricMatrix& cross) const {
  if (sums.empty()) return;
  constexpr Index share_length = 1 << 15;
  const Index shares = ceil_div(length(), share_length);
  const auto unpack_share = [&](Index share) {
    tiling_.unpack(tiling_.share(share, shares), sums.data(), cross);
  };
  team.for_each(shares, true, std::cref(unpack_share));
}

}  // namespace gramian::detail
