#include "validate/splitter.hpp"

#include "rows/row_pass.hpp"

namespace gramian::detail {
namespace {

// The waiting rows of all the folds should stay in the L2 cache, if that leaves each fold enough.
constexpr Index waiting_cells = Index{1} << 15, fewest_waiting_rows = 64;

Index capacity_for(const Layout& layout, Index k, Index rows) {
  const Index cached = std::max(waiting_cells / (k * layout.packed()), fewest_waiting_rows);
  return round_up(std::min({cached, row_block_rows, rows / k + 1}), max_lanes);
}

}  // namespace

Splitter::Splitter(const Layout& layout, std::span<const std::int32_t> folds, Index k)
    : layout_(layout),
      folds_(folds),
      k_(k),
      capacity_(capacity_for(layout, k, std::ssize(folds))),
      waiting_((k + 1) * (layout.packed() + extras), capacity_),
      cells_((k + 1) * layout.groups.size() * capacity_),
      row_numbers_((k + 1) * capacity_),
      counts_(k + 1),
      sources_(row_block_rows),
      places_(row_block_rows),
      slots_(row_block_rows) {
  sent_.cells.resize(layout.groups.size());
}

void Splitter::add(const Block& block, const Receiver& receive) {
  const Index fold_stride = (layout_.packed() + extras) * waiting_.stride();
  const std::int32_t* folds = folds_.data() + block.first_row;
  Index *sources = sources_.data(), *places = places_.data(), *slots = slots_.data();
  // The blocks that go out are not the ones that came in, so the next one is fetched from here.
  Index streak = 0, fetched = 0;
  const auto fetch_a_line = [&] {
    if (streak == block.next.count) return;
    const auto line =
        reinterpret_cast<std::uintptr_t>(block.next.streaks[streak]) + fetched * sizeof(double);
    __builtin_prefetch(reinterpret_cast<const void*>(line), 0, 2);
    if ((fetched += max_lanes) < block.packed.rows) return;
    fetched = 0;
    ++streak;
  };
  for (Index row = 0; row < block.rows;) {
    // Take rows until one fold is full.
    Index count = 0, full = -1;
    for (; row < block.rows && full < 0; ++row) {
      if (block.keep[row] == 0) continue;
      const Index fold = folds[row] < 0 ? k_ : folds[row], position = counts_[fold]++;
      sources[count] = row;
      places[count] = fold * fold_stride + position;
      slots[count++] = fold * capacity_ + position;
      if (position + 1 == capacity_) full = fold;
    }
    const auto move = [&](const double* from, Index j) {
      double* to = column(0, j);
      for (Index i = 0; i < count; ++i) to[places[i]] = from[sources[i]];
    };
    // Several columns share each look at the indices, which leaves a load and a store per cell.
    constexpr Index together = 7;
    const Index from_stride = block.packed.stride, to_stride = waiting_.stride();
    Index j = 0;
    for (; j + together <= layout_.packed(); j += together) {
      for (Index i = 0; i < count; ++i) {
        fetch_a_line();
        const double* from = block.column(j) + sources[i];
        double* to = column(0, j) + places[i];
        for (Index c = 0; c < together; ++c) to[c * to_stride] = from[c * from_stride];
      }
    }
    for (; j < layout_.packed(); ++j) move(block.column(j), j);
    if (block.weights) move(block.weights, layout_.packed() + weights);
    if (block.offset) move(block.offset, layout_.packed() + offset);
    for (Index i = 0; i < count; ++i) row_numbers_[slots[i]] = block.first_row + sources[i];
    for (std::size_t g = 0; g < layout_.groups.size(); ++g) {
      std::int32_t* to = cells_.data() + g * row_numbers_.size();
      for (Index i = 0; i < count; ++i) to[slots[i]] = block.cells[g][sources[i]];
    }
    if (full >= 0) send(full, receive);
  }
}

void Splitter::flush(const Receiver& receive) {
  for (Index fold = 0; fold <= k_; ++fold) {
    if (counts_[fold] > 0) send(fold, receive);
  }
}

void Splitter::send(Index fold, const Receiver& receive) {
  const Index rows = std::exchange(counts_[fold], 0), padded = round_up(rows, max_lanes);
  const auto extra = [&](Extra which) { return column(fold, layout_.packed() + which); };
  std::fill_n(extra(keep), rows, 1);
  for (Index j = 0; rows < padded && j < layout_.packed() + extras; ++j) {
    std::fill(column(fold, j) + rows, column(fold, j) + padded, 0);
  }
  sent_.packed = {column(fold, 0), waiting_.stride(), layout_.packed(), padded};
  sent_.rows = rows;
  sent_.keep = extra(keep);
  sent_.weights = layout_.weighted() ? extra(weights) : nullptr;
  sent_.offset = layout_.design.offsets.empty() ? nullptr : extra(offset);
  for (std::size_t g = 0; g < layout_.groups.size(); ++g) {
    sent_.cells[g] = cells_.data() + g * row_numbers_.size() + fold * capacity_;
  }
  receive(sent_, fold, row_numbers_.data() + fold * capacity_);
}

}  // namespace gramian::detail
