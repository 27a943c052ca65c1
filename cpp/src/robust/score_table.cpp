#include "robust/score_table.hpp"

#include "rows/row_pass.hpp"

namespace gramian {
namespace detail {

ScoreTable::ScoreTable(const Kernels& kernels, const Layout& layout, Index first, Index count)
    : kernels_(&kernels), layout_(&layout), first_(first), count_(count) {}

Index ScoreTable::dense_width(const Kernels& kernels, const Layout& layout) {
  return round_up(layout.first_response, kernels.lanes);
}

Index ScoreTable::length_of_each(const Kernels& kernels, const Layout& layout) {
  return 2 * (dense_width(kernels, layout) + layout.width - layout.dense);
}

void ScoreTable::add(const Block& scores, const double* row_major, const std::int32_t* codes) {
  const Layout& layout = *layout_;
  const Index width = dense_width(*kernels_, layout), cells = layout.width - layout.dense;
  if (used_.empty()) {
    dense_.resize(2 * (count_ + 1) * width);
    cells_.resize(2 * (count_ + 1) * cells);
    used_.resize(count_ + 1);
  }
  alignas(64) std::int32_t places[row_block_rows] = {};
  for (Index i = 0; i < scores.rows; ++i) {
    const Index place = codes[i] - first_;
    const Index at = scores.keep[i] != 0 && place >= 0 && place < count_ ? place : count_;
    places[i] = static_cast<std::int32_t>(at);
    used_[at] = true;
  }
  kernels_->add_rows_by_cell(dense_.data(), {places, nullptr, nullptr}, row_major, width,
                             scores.rows);
  for (std::size_t g = 0; g < layout.groups.size(); ++g) {
    const CellGroup& group = layout.groups[g];
    kernels_->add_by_cell_pair(cells_.data() + 2 * (group.first - layout.dense),
                               {places, scores.keep, nullptr}, cells, scores.cells[g],
                               scores.column(group.carrier), scores.rows);
  }
}

void ScoreTable::merge(ScoreTable other) {
  if (other.used_.empty()) return;
  if (used_.empty()) {
    *this = std::move(other);
    return;
  }
  kernels_->add_sums(dense_.data(), other.dense_.data(), std::ssize(dense_));
  add_pairs(cells_, other.cells_);
  for (Index c = 0; c < count_; ++c) used_[c] |= other.used_[c];
}

ClusterScores ScoreTable::scores() const {
  const Layout& layout = *layout_;
  const Index width = dense_width(*kernels_, layout), cells = layout.width - layout.dense;
  ClusterScores scores{layout.width, {}, {}};
  for (Index c = 0; !used_.empty() && c < count_; ++c) {
    if (used_[c]) scores.clusters.push_back(static_cast<std::int32_t>(first_ + c));
  }
  scores.sums.resize(scores.clusters.size() * layout.width);
  double* to = scores.sums.data();
  for (const std::int32_t cluster : scores.clusters) {
    const Index c = cluster - first_;
    for (Index j = 0; j < layout.first_response; ++j) {
      to[j] = grouped_sum(&dense_[2 * c * width], j, kernels_->lanes).high;
    }
    for (Index j = 0; j < cells; ++j) to[layout.dense + j] = cells_[2 * (c * cells + j)];
    to += layout.width;
  }
  return scores;
}

}  // namespace detail

void ClusterScores::merge(const ClusterScores& other) {
  if (other.width != width) throw std::invalid_argument("the scores are of different fits");
  const detail::CallScope scope;
  std::vector<std::int32_t> both;
  std::ranges::set_union(clusters, other.clusters, std::back_inserter(both));
  std::vector<double> total(both.size() * width);
  for (const ClusterScores* part : {static_cast<const ClusterScores*>(this), &other}) {
    for (std::size_t k = 0, place = 0; k < part->clusters.size(); ++k) {
      while (both[place] != part->clusters[k]) ++place;
      for (std::int64_t j = 0; j < width; ++j)
        total[place * width + j] += part->sums[k * width + j];
    }
  }
  clusters = std::move(both);
  sums = std::move(total);
}

}  // namespace gramian
