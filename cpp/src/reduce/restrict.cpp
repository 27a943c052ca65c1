// The summary of a model with fewer terms is part of the larger model's.

#include <map>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "pack/absorption.hpp"
#include "parallel/call_scope.hpp"
#include "reduce/moments.hpp"

namespace gramian {
namespace {

using detail::Index;

std::vector<std::vector<int>> inputs_of(const Term& term) {
  std::vector<std::vector<int>> inputs;
  for (const Part& part : term.parts) inputs.push_back(part.inputs);
  return inputs;
}

/// For each of these terms, its number in the design.
std::vector<std::size_t> match_terms(const Design& design, const std::vector<Term>& terms) {
  std::map<std::vector<std::vector<int>>, std::size_t> numbers;
  for (std::size_t t = 0; t < design.terms.size(); ++t) {
    numbers.emplace(inputs_of(design.terms[t]), t);
  }
  std::vector<std::size_t> matches;
  for (const Term& term : terms) {
    const auto match = numbers.find(inputs_of(term));
    if (match == numbers.end()) throw std::invalid_argument("the summary has no such term");
    matches.push_back(match->second);
  }
  return matches;
}

/// For each of the new layout's summary columns, the old one that it is.
std::vector<Index> match_columns(const detail::Layout& from, const detail::Layout& to,
                                 const std::vector<std::size_t>& old_terms) {
  std::vector<Index> origins(to.width);
  for (Index j = to.first_response; j < to.dense; ++j) {
    origins[j] = from.first_response + j - to.first_response;
  }
  for (std::size_t t = 0; t < to.design.terms.size(); ++t) {
    const auto [first, count] = to.columns_of(t);
    std::iota(&origins[first], &origins[first] + count, from.columns_of(old_terms[t]).first);
  }
  return origins;
}

Summary restricted(const detail::Moments& whole, std::vector<Term> terms, bool intercept) {
  const detail::CallScope scope;
  Design design = whole.layout->design;
  design.terms = std::move(terms);
  design.intercept = intercept;
  const std::vector<std::size_t> old_terms = match_terms(whole.layout->design, design.terms);
  detail::FilledCells filled =
      whole.layout->filled.empty() ? detail::FilledCells() : detail::no_filled_cells(design);
  for (std::size_t t = 0; t < filled.size(); ++t) filled[t] = whole.layout->filled[old_terms[t]];
  const auto layout = std::make_shared<detail::Layout>(std::move(design), std::move(filled));
  const std::vector<Index> origins = match_columns(*whole.layout, *layout, old_terms);
  if (const auto& absorption = whole.layout->absorption) {
    layout->absorption =
        std::make_shared<detail::Absorption>(absorption->of_columns(*layout, origins));
  }

  auto part = std::make_shared<detail::Moments>(layout);
  auto level_used = std::exchange(part->tally, whole.tally).level_used;
  for (std::size_t input = 0; input < level_used.size(); ++input) {
    if (level_used[input].empty()) part->tally.level_used[input].clear();
  }
  part->digits = whole.digits;
  part->method = whole.method;
  part->threads = whole.threads;
  part->scaling.weight_scale = whole.scaling.weight_scale;
  for (Index i = 0; i < layout->width; ++i) {
    part->scaling.scale[layout->packed_column(i)] = whole.scale(origins[i]);
    part->scaling.shift[layout->packed_column(i)] = whole.shift(origins[i]);
    part->noise[i] = whole.noise[origins[i]];
    for (Index j = i; j < layout->width; ++j)
      part->cross(i, j) = whole.cross(origins[i], origins[j]);
  }
  return Summary(std::move(part));
}

}  // namespace

Summary Summary::for_terms(std::vector<Term> terms) const {
  return restricted(*moments_, std::move(terms), moments_->layout->design.intercept);
}

Summary Summary::with_intercept(std::vector<Term> terms) const {
  return restricted(*moments_, std::move(terms), /*intercept=*/true);
}

}  // namespace gramian
