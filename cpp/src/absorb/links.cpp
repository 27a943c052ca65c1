#include "absorb/links.hpp"

#include <bit>
#include <numeric>

namespace gramian::detail {
namespace {

// Each task clears and merges sums of its own. At this many links for each of them that costs under
// a tenth of its time, and all the tasks' sums take 4 bytes a link.
constexpr Index links_per_unknown = 16;
constexpr Index least_task_links = Index{1} << 14, most_tasks = 256;

}  // namespace

Links::Links(const Incidence& incidence, const Absorption& absorption)
    : arity_(absorption.nodes.factors() - 1) {
  const Nodes& nodes = absorption.nodes;
  Index grouping = 0;
  for (Index f = 1; f < nodes.factors(); ++f) {
    if (absorption.live_levels(f) > absorption.live_levels(grouping)) grouping = f;
  }
  first_group_ = nodes.starts[grouping];
  group_count_ = nodes.levels(grouping);
  unknowns_ = nodes.count() - group_count_;
  merge_rows(sort_rows(incidence, nodes, grouping));
  for (GroupList* list : {&all_, &linking_}) {
    list->cut(std::max(least_task_links, links_per_unknown * unknowns_));
  }
}

/// A counting sort by group. Returns where each group ends.
std::vector<Index> Links::sort_rows(const Incidence& incidence, const Nodes& nodes,
                                    Index grouping) {
  const std::int32_t* groups = incidence.levels[grouping].data();
  const Index rows = incidence.rows();
  std::vector<Index> next(group_count_ + 1);
  for (Index row = 0; row < rows; ++row) {
    if (incidence.is_fitted(row)) ++next[groups[row] + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  nodes_.resize(next.back() * arity_);
  weights_.resize(next.back(), 1);

  struct Other {
    const std::int32_t* levels;
    std::int32_t first;
  };
  std::vector<Other> others;
  for (Index f = 0; f < nodes.factors(); ++f) {
    const Index first = nodes.starts[f] - (f > grouping ? group_count_ : 0);
    if (f != grouping) others.push_back({incidence.levels[f].data(), std::int32_t(first)});
  }
  const bool weighted = !incidence.weights.empty();
  for (Index row = 0; row < rows; ++row) {
    if (!incidence.is_fitted(row)) continue;
    const Index link = next[groups[row]]++;
    std::int32_t* to = nodes_.data() + link * arity_;
    for (const auto [levels, first] : others) *to++ = first + levels[row];
    if (weighted) weights_[link] = incidence.weights[row];
  }
  next.pop_back();
  return next;
}

// A row is compared only with the group's last link that had its first node. With three factors or
// more that may leave twins apart, which costs only time.
void Links::merge_rows(const std::vector<Index>& ends) {
  std::vector<Index> latest(unknowns_ + 1, -1);
  all_.groups.reserve(group_count_);
  Index links = 0, row = 0;
  for (Index level = 0; level < group_count_; ++level) {
    const Index begin = links;
    double total = 0;
    for (; row < ends[level]; ++row) {
      const std::int32_t* own = nodes_.data() + row * arity_;
      const double weight = weights_[row];
      total += weight;
      Index& twin = latest[arity_ ? own[0] : 0];
      bool same = twin >= begin;
      for (Index f = 1; same && f < arity_; ++f) same = own[f] == nodes_[twin * arity_ + f];
      if (same) {
        weights_[twin] += weight;
        continue;
      }
      twin = links++;
      for (Index f = 0; f < arity_; ++f) nodes_[twin * arity_ + f] = own[f];
      weights_[twin] = weight;
    }
    if (links > begin) all_.groups.push_back({level, begin, links, 1 / total});
  }
  weights_.resize(links);
  std::copy_if(all_.groups.begin(), all_.groups.end(), std::back_inserter(linking_.groups),
               [](const LinkGroup& group) { return group.end - group.begin > 1; });
}

void Links::GroupList::cut(Index least_links) {
  Index links = 0, passed = 0;
  for (const LinkGroup& group : groups) links += group.end - group.begin;
  const auto parts = static_cast<Index>(
      std::bit_floor<std::uint64_t>(std::clamp<Index>(links / least_links, 1, most_tasks)));
  for (Index at = 0; at < std::ssize(groups); ++at) {
    if (passed * parts >= links * std::ssize(cuts)) cuts.push_back(at);
    passed += groups[at].end - groups[at].begin;
  }
  cuts.push_back(std::ssize(groups));
}

void Links::scale_weights(double scale) {
  if (scale == 1) return;
  for (double& weight : weights_) weight *= scale;
  for (GroupList* list : {&all_, &linking_}) {
    for (LinkGroup& group : list->groups) group.inverse_weight /= scale;
  }
}

void Links::multiply(Team& team, const double* effects, const double* group_sums, double* sums) {
  const GroupList& list = group_sums ? all_ : linking_;
  const Kernels& kernels = team.kernels();
  const Index length = unknowns_ * max_lanes;
  partial_sums_.resize(std::max(std::ssize(partial_sums_), (list.tasks() - 1) * length));
  const auto sums_of = [&](Index task) {
    return task == 0 ? sums : &partial_sums_[(task - 1) * length];
  };
  team.for_each(list.tasks(), true, [&](Index task) {
    kernels.fill(sums_of(task), 0, length);
    kernels.sweep_groups({list.groups.data(), nodes_.data(), weights_.data(), arity_, effects,
                          group_sums, sums_of(task), nullptr},
                         list.cuts[task], list.cuts[task + 1]);
  });
  for (Index task = 1; task < list.tasks(); ++task) {
    kernels.multiply_add(sums, sums_of(task), 1, sums, 0, length);
  }
}

void Links::solve_groups(Team& team, const double* effects, const double* group_sums,
                         double* group_effects) const {
  if (arity_ == 0) {
    for (const LinkGroup& group : all_.groups) {
      for (Index at = group.level * max_lanes; at < (group.level + 1) * max_lanes; ++at) {
        group_effects[at] = group_sums[at] * group.inverse_weight;
      }
    }
    return;
  }
  team.for_each(all_.tasks(), true, [&](Index task) {
    team.kernels().sweep_groups({all_.groups.data(), nodes_.data(), weights_.data(), arity_,
                                 effects, group_sums, nullptr, group_effects},
                                all_.cuts[task], all_.cuts[task + 1]);
  });
}

void Links::each_link(const std::function<void(const std::int32_t*, double)>& visit) const {
  for (const LinkGroup& group : linking_.groups) {
    for (Index link = group.begin; link < group.end; ++link) {
      visit(&nodes_[link * arity_], weights_[link]);
    }
  }
}

void Links::each_star(Index place,
                      const std::function<void(std::vector<Neighbour>&)>& visit) const {
  NeighbourMerger star(unknowns_);
  for (const LinkGroup& group : linking_.groups) {
    star.merged.clear();
    for (Index link = group.begin; link < group.end; ++link) {
      star.add({nodes_[link * arity_ + place], weights_[link]});
    }
    if (star.merged.size() > 1) visit(star.merged);
  }
}

}  // namespace gramian::detail
