#include <functional>
#include <stdexcept>

#include "parallel/call_scope.hpp"
#include "select/drop_costs.hpp"
#include "solve/factorization.hpp"

namespace gramian {
namespace {

using detail::Index;
using detail::Rotated;

void check_terms(std::span<const int> terms, std::size_t count) {
  for (const int term : terms) {
    if (term < 0 || static_cast<std::size_t>(term) >= count) {
      throw std::invalid_argument("the scope has no such term");
    }
  }
}

/// The columns of `from`, arranged for the model of the terms that are wanted.
template <class Wanted>
Rotated rearranged(const Rotated& from, Wanted wanted) {
  std::vector<Index> positions;
  from.find(positions, 0, from.response(), wanted);
  const Index end = std::ssize(positions);
  Index unmoved = 0;
  while (unmoved < std::min(end, from.rank) && positions[unmoved] == unmoved) ++unmoved;
  from.find(positions, 0, from.response(), std::not_fn(wanted));
  Rotated result;
  result.take(from, positions);
  result.triangulate(unmoved, end);
  return result;
}

}  // namespace

Submodel::Submodel(const Fit& scope, std::span<const int> terms)
    : has_term_(scope.factorization().moments->layout->design.terms.size()),
      least_rank_(scope.factorization().intercept() + scope.factorization().absorbed()) {
  const detail::CallScope call;
  check_terms(terms, has_term_.size());
  for (const int term : terms) has_term_[term] = true;
  columns_ = std::make_unique<Rotated>(
      rearranged(Rotated(scope), [&](int term) -> bool { return has_term_[term]; }));
}

Submodel::Submodel(Submodel&&) noexcept = default;
Submodel& Submodel::operator=(Submodel&&) noexcept = default;
Submodel::~Submodel() = default;

Outcome Submodel::outcome() const {
  const detail::CallScope call;
  return {least_rank_ + columns_->rank, columns_->unexplained(columns_->rank)};
}

void Submodel::toggle(int term) {
  const detail::CallScope call;
  check_terms({&term, 1}, has_term_.size());
  *columns_ = rearranged(*columns_, [&](int other) { return has_term_[other] != (other == term); });
  has_term_[term].flip();
}

std::vector<Outcome> Submodel::neighbours(std::span<const int> terms,
                                          const Execution& execution) const {
  check_terms(terms, has_term_.size());
  detail::Team team(execution);
  const Rotated& model = *columns_;
  std::vector<detail::DropCost> costs;
  Rotated scratch;
  std::vector<Index> positions;

  const auto with = [&](int term) {
    positions.clear();
    model.find(positions, model.end, model.response(), [&](int other) { return other == term; });
    return model.try_adding(model.rank, positions, scratch);
  };
  const auto without = [&](int term) -> Outcome {
    if (costs.empty()) costs = drop_costs(team.kernels(), model, 0, std::ssize(has_term_));
    if (const detail::DropCost& cost = costs[term]; cost.reliable) {
      return {model.rank - cost.rank, model.unexplained(model.rank, cost.squares)};
    }
    const Rotated smaller =
        rearranged(model, [&](int other) { return has_term_[other] && other != term; });
    return {smaller.rank, smaller.unexplained(smaller.rank)};
  };

  std::vector<Outcome> outcomes;
  for (const int term : terms) {
    team.checkpoint();
    outcomes.push_back(has_term_[term] ? without(term) : with(term));
    outcomes.back().rank += least_rank_;
  }
  return outcomes;
}

}  // namespace gramian
