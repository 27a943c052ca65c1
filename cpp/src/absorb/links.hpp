// The effects' normal equations, with the factor of most levels eliminated.
//
// That factor's levels are the groups. Rows of a group that agree in every other factor merge into
// one link. What is left is the Schur complement S, over the other factors' levels: S x takes each
// link's sum of effects, subtracts the group's weighted mean of those, and adds up by level. Each
// factor's diagonal block of S is a graph Laplacian, to which a group of one link adds nothing.
#pragma once

#include <functional>
#include <span>

#include "absorb/incidence.hpp"

namespace gramian::detail {

/// Adds up the weights of neighbours that are the same node, in O(1) each.
class NeighbourMerger {
 public:
  explicit NeighbourMerger(Index nodes) : places_(nodes) {}

  std::vector<Neighbour> merged;

  void add(Neighbour neighbour) {
    std::uint32_t& place = places_[neighbour.node];
    if (place < merged.size() && merged[place].node == neighbour.node) {
      merged[place].weight += neighbour.weight;
    } else {
      place = static_cast<std::uint32_t>(merged.size());
      merged.push_back(neighbour);
    }
  }

 private:
  std::vector<std::uint32_t> places_;
};

class Links {
 public:
  Links(const Incidence& incidence, const Absorption& absorption);

  /// Multiplies the weights by a power of two.
  void scale_weights(double scale);

  /// The nodes that are groups. The unknowns of S are the others, in order.
  Index first_group() const { return first_group_; }
  Index groups() const { return group_count_; }
  std::span<const LinkGroup> fitted_groups() const { return all_.groups; }
  Index unknowns() const { return unknowns_; }
  Index arity() const { return arity_; }

  /// A link's unknowns, in the order of their factors, and its weight.
  std::span<const std::int32_t> nodes_of(Index link) const {
    return std::span(nodes_).subspan(link * arity_, arity_);
  }
  double weight_of(Index link) const { return weights_[link]; }

  /// sums = S effects. Given the groups' sums of a column, also adds those of their means.
  void multiply(Team& team, const double* effects, const double* group_sums, double* sums);

  /// The groups' effects, given the others'.
  void solve_groups(Team& team, const double* effects, const double* group_sums,
                    double* group_effects) const;

  /// For each group that has several levels of the factor in this place, visits their weights.
  void each_star(Index place, const std::function<void(std::vector<Neighbour>&)>& visit) const;

  /// Visits each link's nodes and its weight.
  void each_link(const std::function<void(const std::int32_t*, double)>& visit) const;

 private:
  /// Some of the groups, cut into tasks of about as many links.
  struct GroupList {
    std::vector<LinkGroup> groups;
    std::vector<Index> cuts{0};

    void cut(Index least_links);
    Index tasks() const { return std::ssize(cuts) - 1; }
  };

  std::vector<Index> sort_rows(const Incidence& incidence, const Nodes& nodes, Index grouping);
  void merge_rows(const std::vector<Index>& ends);

  Index first_group_, group_count_, unknowns_, arity_;
  Buffer<std::int32_t> nodes_;  ///< `arity_` unknowns for each link.
  Buffer<double> weights_;
  GroupList all_, linking_;
  Buffer<double> partial_sums_;
};

}  // namespace gramian::detail
