#include "rows/splitter.hpp"

#include "rows/row_pass.hpp"

namespace gramian::detail {
namespace {

// The waiting rows of all the parts should stay in the L2 cache, if that leaves each part enough.
constexpr Index waiting_cells = Index{1} << 15, fewest_waiting_rows = 64;

Index capacity_for(Index width, Index k, Index rows) {
  const Index cached = std::max(waiting_cells / (k * width), fewest_waiting_rows);
  return round_up(std::min({cached, row_block_rows, rows / k + 2 * max_lanes}), max_lanes);
}

}  // namespace

Splitter::Splitter(const Kernels& kernels, const Layout& layout, Index rows, Index k)
    : kernels_(kernels),
      layout_(layout),
      k_(k),
      width_(round_up(layout.packed(), kernels.lanes)),
      capacity_(capacity_for(width_, k, rows)),
      dump_((k + 1) * capacity_),
      records_((dump_ + 1) * width_),
      weights_(layout.weighted() ? dump_ + 1 : 0),
      offsets_(layout.design.offsets.empty() ? 0 : dump_ + 1),
      row_numbers_(dump_ + 1),
      cells_(layout.groups.size() * (dump_ + max_lanes)),
      counts_(k + 1),
      slots_(row_block_rows),
      columns_(width_ + 1, capacity_) {
  sent_.cells.resize(layout.groups.size());
}

void Splitter::add(const Block& block, const Receiver& receive) {
  const std::int32_t* parts = codes_of(block, 0, k_);
  Index *counts = counts_.data(), *slots = slots_.data(), *row_numbers = row_numbers_.data();
  const Index capacity = capacity_, full = capacity - max_lanes + 1;
  for (Index begin = 0, row = 0; begin < block.rows; begin = row) {
    // Take vectors of rows until some part has no room for another.
    SmallVector<Index> filled;
    for (; row < block.packed.rows && (filled.empty() || row % max_lanes != 0); ++row) {
      slots[row] = dump_;
      if (block.keep[row] == 0) continue;
      const Index part = parts[row] < 0 ? k_ : parts[row];
      slots[row] = part * capacity + counts[part];
      row_numbers[slots[row]] = block.first_row + row;
      if (++counts[part] == full) filled.push_back(part);
    }
    deal(block, begin, row);
    for (const Index part : filled) send(part, receive);
  }
}

void Splitter::deal(const Block& block, Index begin, Index end) {
  const Index* slots = slots_.data();
  kernels_.scatter_rows(block.packed, begin, end, records_.data(), width_, slots, block.next);
  const auto move = [&](const auto* from, auto* to) {
    for (Index row = begin; from && to && row < end; ++row) to[slots[row]] = from[row];
  };
  move(block.weights, weights_.data());
  move(block.offset, offsets_.data());
  for (std::size_t g = 0; g < layout_.groups.size(); ++g) {
    move(block.cells[g], cells_.data() + g * (dump_ + max_lanes));
  }
}

void Splitter::flush(const Receiver& receive) {
  for (Index part = 0; part <= k_; ++part) {
    if (counts_[part] > 0) send(part, receive);
  }
}

void Splitter::send(Index part, const Receiver& receive) {
  const Index rows = std::exchange(counts_[part], 0), padded = round_up(rows, max_lanes);
  const Index first = part * capacity_;
  const auto pad = [&](Unfilled<double>& slots, Index width) -> double* {
    if (slots.empty()) return nullptr;
    double* own = slots.data() + first * width;
    std::fill(own + rows * width, own + padded * width, 0);
    return own;
  };
  sent_.packed = {columns_[0], columns_.stride(), layout_.packed(), padded};
  kernels_.from_row_major(sent_.packed, pad(records_, width_), width_);
  double* keep = columns_[width_];
  kernels_.fill(keep, 1, padded);
  std::fill(keep + rows, keep + padded, 0);
  sent_.rows = rows;
  sent_.keep = keep;
  sent_.weights = pad(weights_, 1);
  sent_.offset = pad(offsets_, 1);
  for (std::size_t g = 0; g < layout_.groups.size(); ++g) {
    sent_.cells[g] = cells_.data() + g * (dump_ + max_lanes) + first;
  }
  receive(sent_, part, row_numbers_.data() + first);
}

}  // namespace gramian::detail
