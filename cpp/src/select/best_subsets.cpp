// A node of the search has chosen terms and free ones, and branches on its most valuable free term:
// first with it, then without. No model below the node fits better than the one with every free
// term. A model that lacks m of them also pays at least the m-th least of their costs of dropping.

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "gramian/errors.hpp"
#include "select/drop_costs.hpp"
#include "solve/factorization.hpp"

namespace gramian {
namespace detail {
namespace {

// A branching takes about as long as touching the scope's cells, and this many more.
constexpr double overhead_cells = 1000;

// About 20 seconds' worth.
constexpr double cells_per_effort = 2e10;

// On ordinary data, bounds cut a search to about this power of its number of subsets. One that is
// too large even so gets only a share of the effort, in case its terms are all far apart.
constexpr double usual_exponent = 0.4, long_shot_share = 0.05;

// RSS that are this close are tied. Otherwise rounding would keep every tied branch alive.
constexpr double tie = 1e-12;

/// How many subsets have from 1 to `size` terms.
double subsets_up_to(Index terms, Index size) {
  double sum = 0, count = 1;
  for (Index j = 1; j <= size; ++j) sum += count *= static_cast<double>(terms - j + 1) / j;
  return sum;
}

class Search {
 public:
  Search(const Fit& scope, const SubsetOptions& options, const Execution& execution)
      : team_(execution),
        options_(options),
        terms_(std::ssize(scope.factorization().moments->layout->design.terms)),
        least_rank_(scope.factorization().intercept() + scope.factorization().absorbed()),
        margins_(options.margins),
        is_chosen_(terms_) {
    if (margins_.empty()) margins_.resize(terms_);
    check_options();
    best_.assign(options.max_size, {{}, {0, HUGE_VAL}});
    nodes_.resize(options.max_size + 1);
    Rotated& root = nodes_[0] = Rotated(scope);
    root.triangulate(0, root.response());
    root.shrink();
    const auto cells = static_cast<double>(root.rows * std::ssize(root.columns));
    most_branchings_ = options.effort * cells_per_effort / (cells + overhead_cells);
    const double worst_case = subsets_up_to(terms_, options.max_size - 1);
    const bool long_shot = std::pow(worst_case, usual_exponent) > most_branchings_;
    patience_ = most_branchings_ * (long_shot ? long_shot_share : 1);
  }

  std::vector<Subset> run() {
    std::vector<int> free(terms_);
    std::iota(free.begin(), free.end(), 0);
    explore(0, std::move(free), options_.max_size, {});
    return std::move(best_);
  }

 private:
  void check_options() const {
    bool valid =
        options_.max_size <= terms_ && options_.effort > 0 && std::ssize(margins_) == terms_;
    for (Index term = 0; valid && term < terms_; ++term) {
      for (const int margin : margins_[term]) valid &= margin >= 0 && margin < term;
    }
    if (!valid) throw std::invalid_argument("the size, effort or margins do not suit the scope");
  }

  [[noreturn]] void refuse() const {
    Index size = 1;
    while (size < terms_ && subsets_up_to(terms_, size) <= most_branchings_) ++size;
    throw DataError("the search for the best subsets of up to " +
                    std::to_string(options_.max_size) + " of " + std::to_string(terms_) +
                    " terms is too large to finish; max_size=" + std::to_string(size) +
                    " would do, or allow it more effort, or search stepwise");
  }

  /// The node's first `fixed` columns are the chosen terms'. At most `room` more are worth adding.
  /// `costs` are empty, or known already.
  void explore(Index fixed, std::vector<int> free, Index room, std::vector<DropCost> costs) {
    const Rotated& node = nodes_[chosen_.size()];
    while ((room = room_left(node, free, room, costs)) > 0) {
      // The inverse does not pay near the leaves, nor where most terms could be replaced.
      if (costs.empty() && room > 2 && 2 * (node.end - node.rank) <= node.rank - fixed) {
        costs = drop_costs(team_.kernels(), node, fixed, terms_);
        continue;
      }
      if (room == 1) return add_last_term(node, fixed, free);
      const int term = most_valuable(free, costs.empty() ? gains(node, fixed) : values_of(costs));
      std::erase(free, term);
      explore_with(term, fixed, free, room, costs);
      exclude(term, fixed, free);
      costs.clear();
    }
  }

  /// The most free terms that a model could have and still be the best of its size.
  Index room_left(const Rotated& node, const std::vector<int>& free, Index room,
                  const std::vector<DropCost>& costs) {
    const Index count = std::ssize(free);
    penalties_.assign(count + 1, 0);
    if (!costs.empty()) {
      for (Index i = 0; i < count; ++i) {
        penalties_[i] = costs[free[i]].reliable ? costs[free[i]].squares : 0;
      }
      std::sort(penalties_.begin(), penalties_.end());
    }
    room = std::min(room, count);
    while (room > 0 && !improves(chosen_.size() + room,
                                 node.unexplained(node.rank, penalties_[count - room]))) {
      --room;
    }
    return room;
  }

  bool improves(std::size_t size, double unexplained) const {
    return unexplained < best_[size - 1].outcome.unexplained * (1 - tie);
  }

  bool may_enter(int term) const {
    return std::all_of(margins_[term].begin(), margins_[term].end(),
                       [&](int margin) { return is_chosen_[margin]; });
  }

  /// A margin is worth as much as what it lets in.
  int most_valuable(const std::vector<int>& free, std::vector<double> values) const {
    for (auto term = free.rbegin(); term != free.rend(); ++term) {
      for (const int margin : margins_[*term]) {
        values[margin] = std::max(values[margin], values[*term]);
      }
    }
    int best = free.front();
    for (const int term : free) {
      if (values[term] > values[best] && may_enter(term)) best = term;
    }
    return best;
  }

  static std::vector<double> values_of(const std::vector<DropCost>& costs) {
    std::vector<double> values;
    for (const DropCost& cost : costs) values.push_back(cost.squares);
    return values;
  }

  /// By term: the sum of what its columns would each take from the RSS of the chosen terms.
  std::vector<double> gains(const Rotated& node, Index fixed) const {
    std::vector<double> products(node.end), squares(node.end), sums(terms_);
    for (Index i = fixed; i < node.rows; ++i) {
      const double *row = node.cells[i], response = row[node.response()];
      for (Index j = i; j < node.end; ++j) {
        products[j] += row[j] * response;
        squares[j] += row[j] * row[j];
      }
    }
    for (Index j = fixed; j < node.end; ++j) {
      if (squares[j] > 0) sums[node.columns[j].term] += products[j] * products[j] / squares[j];
    }
    return sums;
  }

  void add_last_term(const Rotated& node, Index fixed, const std::vector<int>& free) {
    const std::vector<double> gain = gains(node, fixed);
    std::vector<Index> widths(terms_);
    for (Index j = fixed; j < node.end; ++j) ++widths[node.columns[j].term];
    const double before = node.unexplained(fixed);
    for (const int term : free) {
      // The difference may have cancelled, so it serves only to pass over most single columns.
      const double after = before * (1 - tie) - gain[term];
      if (!may_enter(term) || (widths[term] < 2 && !improves(chosen_.size() + 1, after))) continue;
      positions_.clear();
      node.find(positions_, fixed, node.end, [&](int other) { return other == term; });
      record_with(term, node.try_adding(fixed, positions_, spare_));
    }
  }

  void explore_with(int term, Index fixed, const std::vector<int>& free, Index room,
                    const std::vector<DropCost>& costs) {
    count_branching();
    const Rotated& node = nodes_[chosen_.size()];
    Rotated& child = nodes_[chosen_.size() + 1];
    start_positions(fixed);
    node.find(positions_, fixed, node.end, [&](int other) { return other == term; });
    const Index term_end = std::ssize(positions_);
    node.find(positions_, fixed, node.end,
              [&](int other) { return other != term && !is_chosen_[other]; });
    child.take(node, positions_);
    child.triangulate(fixed, term_end);
    const Index child_fixed = child.rank;
    record_with(term, {child_fixed, child.unexplained(child_fixed)});
    child.triangulate(child_fixed, child.response());
    child.shrink();

    chosen_.push_back(term);
    is_chosen_[term] = true;
    explore(child_fixed, free, room - 1, costs);
    is_chosen_[term] = false;
    chosen_.pop_back();
  }

  /// Takes from the node a term that is no longer free, and all that need it.
  void exclude(int term, Index fixed, std::vector<int>& free) {
    std::vector<char> stays(terms_);
    const auto is_possible = [&](int margin) { return is_chosen_[margin] || stays[margin]; };
    for (const int other : free) {
      stays[other] =
          other < term || std::all_of(margins_[other].begin(), margins_[other].end(), is_possible);
    }
    std::erase_if(free, [&](int other) { return !stays[other]; });
    Rotated& node = nodes_[chosen_.size()];
    start_positions(fixed);
    node.find(positions_, fixed, node.end, [&](int other) { return stays[other]; });
    spare_.take(node, positions_);
    std::swap(node, spare_);
    node.triangulate(fixed, node.response());
    node.shrink();
  }

  void start_positions(Index fixed) {
    positions_.resize(fixed);
    std::iota(positions_.begin(), positions_.end(), 0);
  }

  void record_with(int term, Outcome outcome) {
    if (!improves(chosen_.size() + 1, outcome.unexplained)) return;
    Subset& best =
        best_[chosen_.size()] = {chosen_, {outcome.rank + least_rank_, outcome.unexplained}};
    best.terms.push_back(term);
    std::sort(best.terms.begin(), best.terms.end());
  }

  void count_branching() {
    if (static_cast<double>(++branchings_) > patience_) refuse();
    if (branchings_ % 16 == 0) team_.checkpoint();
    if (branchings_ % 1024 == 0 && options_.progress) options_.progress(branchings_);
  }

  Team team_;
  const SubsetOptions& options_;
  Index terms_;
  Index least_rank_;
  std::vector<std::vector<int>> margins_;
  std::vector<int> chosen_;
  std::vector<char> is_chosen_;
  std::vector<Subset> best_;
  std::vector<Rotated> nodes_;  ///< By the number of terms chosen.
  Rotated spare_;
  std::vector<Index> positions_;
  std::vector<double> penalties_;
  Index branchings_ = 0;
  double most_branchings_ = 0, patience_ = 0;
};

}  // namespace
}  // namespace detail

std::vector<Subset> best_subsets(const Fit& scope, const SubsetOptions& options,
                                 const Execution& execution) {
  if (options.max_size < 0) throw std::invalid_argument("the size cannot be negative");
  return detail::Search(scope, options, execution).run();
}

}  // namespace gramian
