// Groups cut into pieces, each of which is one lane's work. No cut depends on the threads.
#pragma once

#include <numeric>

#include "grouped/lanes.hpp"

namespace gramian::detail {

struct Piece {
  Index group;
  Positions rows;
};

/// Cuts every group from its start. An empty group is one empty piece.
class Cutter {
 public:
  Cutter(const Ordering& ordering, Index piece_rows)
      : ordering_(ordering), piece_rows_(piece_rows) {}

  /// The next pieces, as many as have `most_rows` rows but at least one; none at the end.
  const std::vector<Piece>& next(Index most_rows) {
    pieces_.clear();
    for (const Index first = position_; group_ < ordering_.groups();) {
      const Index group_end = ordering_[group_].end;
      const Index end = std::min(position_ + piece_rows_, group_end);
      if (!pieces_.empty() && end - first > most_rows) break;
      pieces_.push_back({group_, {position_, end}});
      position_ = end;
      group_ += end == group_end;
    }
    return pieces_;
  }

 private:
  const Ordering& ordering_;
  Index piece_rows_, group_ = 0, position_ = 0;
  std::vector<Piece> pieces_;
};

inline Positions rows_of(std::span<const Piece> pieces) {
  return {pieces.front().rows.begin, pieces.back().rows.end};
}

/// Each thread calls make_worker() once, and its worker(numbers) for as many pieces as there are
/// lanes, or fewer. Those are of like length, since the lanes move in step.
template <class MakeWorker>
void share_pieces(Team& team, std::span<const Piece> pieces, MakeWorker make_worker) {
  // Some thousands of rows, in enough pieces to fill the lanes.
  constexpr Index task_rows = 4096;
  const Index count = std::ssize(pieces), lanes = team.kernels().lanes;
  const Index typical_rows = rows_of(pieces).size() / count + 1;
  const Index per_task = round_up(ceil_div(task_rows, typical_rows), max_lanes);
  const Index tasks = ceil_div(count, per_task);
  team.reduce_in_order(
      tasks, tasks,
      [&] {
        return [&, worker = make_worker(), numbers = std::vector<Index>()](Index task) mutable {
          numbers.resize(std::min(per_task, count - task * per_task));
          std::iota(numbers.begin(), numbers.end(), task * per_task);
          std::stable_sort(numbers.begin(), numbers.end(), [&](Index a, Index b) {
            return pieces[a].rows.size() > pieces[b].rows.size();
          });
          for (Index first = 0; first < std::ssize(numbers); first += lanes) {
            const Index together = std::min(lanes, std::ssize(numbers) - first);
            worker(std::span<const Index>(numbers).subspan(first, together));
          }
          return 0;
        };
      },
      [](int) {});
}

/// The summary of the numbered pieces, one to a lane.
inline const double* summarize_pieces(Lanes& lanes, const Slab& slab, std::span<const Piece> pieces,
                                      std::span<const Index> numbers) {
  std::array<Positions, max_lanes> stretches;
  for (std::size_t lane = 0; lane < numbers.size(); ++lane) {
    stretches[lane] = pieces[numbers[lane]].rows;
  }
  return lanes.summarize(slab, {stretches.data(), numbers.size()});
}

}  // namespace gramian::detail
