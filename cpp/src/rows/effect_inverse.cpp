#include "rows/effect_inverse.hpp"

#include <numeric>

#include "absorb/links.hpp"
#include "gramian/effects.hpp"
#include "gramian/errors.hpp"

namespace gramian::detail {
namespace {

// Double-double takes several times as long, which is under a second up to here.
constexpr Index most_precise_unknowns = 1024;

constexpr Index groups_per_task = 1024;

[[noreturn]] void refuse_leverage(const Absorption& absorption) {
  const std::string need = "this needs the leverage of the fixed effects, which ";
  if (const Index levels = absorption.inverted_levels(); levels > most_inverted_levels) {
    throw DataError(need +
                    "takes a dense inverse over the levels of all the factors but the largest. "
                    "These have " +
                    std::to_string(levels) + ", and the limit is " +
                    std::to_string(most_inverted_levels));
  }
  throw DataError(need +
                  "for several factors takes the fitted rows' levels, and a stored fit has none");
}

}  // namespace

std::shared_ptr<const EffectInverse> EffectInverse::of(Team& team, const Absorption& absorption) {
  LazyInverse& lazy = *absorption.inverse;
  std::shared_ptr<const Links> links;
  {
    const std::lock_guard lock(lazy.mutex);
    if (lazy.made) return lazy.made;
    links = lazy.links;
  }
  const auto made = std::make_shared<EffectInverse>();
  if (absorption.nodes.factors() == 1) {
    made->inverse_weights_ = absorption.variances;
  } else if (!links) {
    refuse_leverage(absorption);
  } else {
    made->number_unknowns(absorption, *links);
    // S is solved as the cross-products of a design with a column for each unknown.
    Design design = Design::of_columns(static_cast<int>(made->unknowns_), /*intercept=*/false);
    design.finds_constant = false;
    const auto schur = std::make_shared<Moments>(std::make_shared<Layout>(std::move(design)));
    std::vector<double> weights(made->unknowns_);
    made->eliminate_groups(team, absorption, *links, *schur, weights);
    made->invert(team, schur, weights);
  }
  const std::lock_guard lock(lazy.mutex);
  lazy.links = nullptr;
  return lazy.made = made;
}

void EffectInverse::number_unknowns(const Absorption& absorption, const Links& links) {
  const Nodes& nodes = absorption.nodes;
  places_.resize(nodes.factors());
  for (Index f = 0; f < nodes.factors(); ++f) {
    if (nodes.starts[f] == links.first_group()) {
      group_factor_ = f;
      continue;
    }
    for (Index node = nodes.starts[f]; node < nodes.starts[f + 1]; ++node) {
      places_[f].push_back(absorption.live[node] ? static_cast<std::int32_t>(unknowns_++) : -1);
    }
  }
}

void EffectInverse::eliminate_groups(Team& team, const Absorption& absorption, const Links& links,
                                     Moments& schur, std::vector<double>& weights) {
  std::vector<std::int32_t> unknown_of_node;
  for (const auto& places : places_) {
    unknown_of_node.insert(unknown_of_node.end(), places.begin(), places.end());
  }
  inverse_weights_.resize(absorption.nodes.levels(group_factor_));
  starts_.resize(groups() + 1);
  std::vector<DoubleDouble> sums(unknowns_);
  std::vector<std::int32_t> members;
  for (const LinkGroup& group : links.fitted_groups()) {
    team.checkpoint();
    DoubleDouble total;
    for (Index link = group.begin; link < group.end; ++link) {
      const double weight = links.weight_of(link);
      total += weight;
      for (const std::int32_t node : links.nodes_of(link)) {
        const std::int32_t a = unknown_of_node[node];
        if (sums[a].high == 0) members.push_back(a);
        sums[a] += weight;
        weights[a] += weight;
        for (const std::int32_t other : links.nodes_of(link)) {
          if (other >= node) schur.cross(1 + a, 1 + unknown_of_node[other]) += weight;
        }
      }
    }
    std::ranges::sort(members);
    for (auto a = members.begin(); a != members.end(); ++a) {
      const DoubleDouble mean = sums[*a] / total;
      DoubleDouble* row = schur.cross.row(1 + *a) + 1;
      for (auto b = a; b != members.end(); ++b) row[*b] += -(mean * sums[*b]);
      shares_.push_back({*a, mean.rounded(), 0});
    }
    for (const std::int32_t a : members) sums[a] = {};
    members.clear();
    inverse_weights_[group.level] = 1 / total.rounded();
    starts_[group.level + 1] = std::ssize(shares_);
  }
  for (Index g = 0; g < groups(); ++g) starts_[g + 1] = std::max(starts_[g + 1], starts_[g]);
}

void EffectInverse::invert(Team& team, const std::shared_ptr<Moments>& schur,
                           std::span<const double> weights) {
  const bool is_precise = unknowns_ <= most_precise_unknowns;
  const double sum_error = is_precise ? 0x1p10 * exact_sum_error : rounded_sum_error;
  schur->method = is_precise ? Method::precise : Method::cholesky;
  schur->cross(0, 0) = 1;
  schur->tally.observations = static_cast<double>(schur->tally.rows.read = unknowns_ + 1);
  // What cancels in S is as large as the unknown's whole weight.
  for (Index a = 0; a < unknowns_; ++a) schur->noise[1 + a] = sum_error * weights[a];

  Factorization solved(team, schur);
  schur->cross = SymmetricMatrix();
  solved.triangle.upper = {};
  inverse_ = negated_gram_inverse(team, solved.triangle, unknowns_);
  for (Index i = 0; i < place_of(unknowns_); ++i) {
    for (Index j = 0; j <= i; ++j) inverse_[j][i] = inverse_[i][j] = -inverse_[i][j];
  }
  kept_.assign(solved.triangle.kept.begin(), solved.triangle.kept.end());
  root_ = std::move(solved.triangle.inverse);
  for (const Index a : kept_) {
    error_ = std::max(error_, rounded_sum_error * weights[a] * inverse_row(a)[a]);
  }
  if (is_precise) error_ = 0;

  centres_.resize(groups());
  team.for_each(ceil_div(groups(), groups_per_task), true, [&](Index task) {
    for (Index g = task * groups_per_task; g < std::min((task + 1) * groups_per_task, groups());
         ++g) {
      for (Index at = starts_[g]; at < starts_[g + 1]; ++at) {
        shares_[at].solved = solved_mean(g, shares_[at].unknown);
        centres_[g] += shares_[at].mean * shares_[at].solved;
      }
    }
  });
}

double EffectInverse::solved_mean(Index group, Index unknown) const {
  const double* row = inverse_row(unknown);
  double sum = 0;
  for (const Share& share : shares(group)) sum += row[share.unknown] * share.mean;
  return sum;
}

double EffectInverse::variance(const Block& block, Index row) const {
  const Index group = block.levels[group_factor_][row];
  if (unknowns_ == 0) return inverse_weights_[group];
  const std::span<const Share> own = shares(group);
  double squares = centres_[group];
  for (Index f = 0; f < std::ssize(places_); ++f) {
    const Index a = f == group_factor_ ? -1 : unknown_of(f, block.levels[f][row]);
    if (a < 0) continue;
    const auto share = std::ranges::lower_bound(own, a, {}, &Share::unknown);
    const bool is_known = share != own.end() && share->unknown == a;
    squares += inverse_row(a)[a] - 2 * (is_known ? share->solved : solved_mean(group, a));
    for (Index earlier = 0; earlier < f; ++earlier) {
      const Index b =
          earlier == group_factor_ ? -1 : unknown_of(earlier, block.levels[earlier][row]);
      if (b >= 0) squares += 2 * inverse_row(a)[b];
    }
  }
  return inverse_weights_[group] + std::max(squares, 0.0);
}

std::vector<double> EffectInverse::solve(const Nodes& nodes, std::span<const double> d) const {
  std::vector<Index> node_of(unknowns_);
  for (Index f = 0; f < std::ssize(places_); ++f) {
    for (Index level = 0; level < std::ssize(places_[f]); ++level) {
      if (const Index a = places_[f][level]; a >= 0) node_of[a] = nodes.starts[f] + level;
    }
  }
  const Index first_group = nodes.starts[group_factor_];
  std::vector<double> rest, result(d.size());
  for (const Index node : node_of) rest.push_back(d[node]);
  for (Index g = 0; g < groups(); ++g) {
    for (const Share& share : shares(g)) rest[share.unknown] -= d[first_group + g] * share.mean;
  }
  for (Index a = 0; a < unknowns_; ++a)
    result[node_of[a]] = std::inner_product(rest.begin(), rest.end(), inverse_row(a), 0.0);
  for (Index g = 0; g < groups(); ++g) {
    double& own = result[first_group + g];
    if (d[first_group + g] != 0) own = d[first_group + g] * inverse_weights_[g];
    for (const Share& share : shares(g)) own -= share.mean * result[node_of[share.unknown]];
  }
  return result;
}

EffectInverse::Pull::Pull(const EffectInverse& inverse, std::span<const std::int32_t> levels)
    : inverse_(inverse), group_(levels[inverse.group_factor_]), of_unknowns_(inverse.unknowns_) {
  if (inverse.unknowns_ == 0) return;
  for (Index a = 0; a < inverse.unknowns_; ++a) {
    of_unknowns_[a] = -inverse.solved_mean(group_, a);
    for (Index f = 0; f < std::ssize(levels); ++f) {
      if (f == inverse.group_factor_) continue;
      of_unknowns_[a] += inverse.inverse_row(a)[inverse.unknown_of(f, levels[f])];
    }
  }
  of_groups_.resize(inverse.groups());
  for (Index g = 0; g < inverse.groups(); ++g) {
    for (const Share& share : inverse.shares(g)) {
      of_groups_[g] -= share.mean * of_unknowns_[share.unknown];
    }
  }
}

double EffectInverse::Pull::at(const Block& block, Index row) const {
  const Index group = block.levels[inverse_.group_factor_][row];
  double sum = group == group_ ? inverse_.inverse_weights_[group] : 0;
  if (of_unknowns_.empty()) return sum;
  for (Index f = 0; f < std::ssize(block.levels); ++f) {
    sum += f == inverse_.group_factor_ ? of_groups_[group]
                                       : of_unknowns_[inverse_.unknown_of(f, block.levels[f][row])];
  }
  return sum;
}

}  // namespace gramian::detail
