// The summary of a model with fewer terms is part of the larger model's.

#include <map>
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

/// For each of the new layout's summary columns, the old one that it is.
std::vector<Index> match_columns(const detail::Layout& from, const detail::Layout& to) {
  std::map<std::vector<std::vector<int>>, Index> old_starts;
  for (std::size_t t = 0; t < from.design.terms.size(); ++t) {
    old_starts.emplace(inputs_of(from.design.terms[t]), from.term_starts[t]);
  }
  std::vector<Index> origins(to.width);
  for (Index j = to.first_response; j < to.dense; ++j) {
    origins[j] = from.first_response + j - to.first_response;
  }
  for (std::size_t t = 0; t < to.design.terms.size(); ++t) {
    const Term& term = to.design.terms[t];
    const auto old = old_starts.find(inputs_of(term));
    if (old == old_starts.end()) throw std::invalid_argument("the summary has no such term");
    Index products = 1;
    bool has_factor = false;
    for (const Part& part : term.parts) {
      products *= std::ssize(part.inputs);
      has_factor |= to.is_factor(part);
    }
    for (Index i = 0; i < products; ++i) {
      const Index place = to.term_starts[t] + i, old_place = old->second + i;
      if (!has_factor) origins[place] = old_place;
      for (Index cell = 0; has_factor && cell < to.groups[place].cells; ++cell) {
        origins[to.groups[place].first + cell] = from.groups[old_place].first + cell;
      }
    }
  }
  return origins;
}

}  // namespace

Summary Summary::for_terms(std::vector<Term> terms) const {
  const detail::CallScope scope;
  const detail::Moments& whole = *moments_;
  refuse_effects(*whole.layout, "a model of other terms");
  Design design = whole.layout->design;
  design.terms = std::move(terms);
  const auto layout = std::make_shared<const detail::Layout>(std::move(design));
  const std::vector<Index> origins = match_columns(*whole.layout, *layout);

  auto part = std::make_shared<detail::Moments>(layout);
  auto level_used = std::exchange(part->tally, whole.tally).level_used;
  for (std::size_t input = 0; input < level_used.size(); ++input) {
    if (level_used[input].empty()) part->tally.level_used[input].clear();
  }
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

}  // namespace gramian
