// Renumbering a factor's levels only moves its cells about.

#include <stdexcept>

#include "pack/absorption.hpp"
#include "parallel/call_scope.hpp"
#include "reduce/moments.hpp"

namespace gramian {
namespace {

using detail::Index;
using detail::Layout;
using detail::Moments;
using Codes = std::vector<std::vector<int>>;

constexpr Index nowhere = -1;

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

bool has_same_columns(const Layout& from, const Layout& to) {
  const Design &old = from.design, &now = to.design;
  bool same = from.products == to.products && from.dense == to.dense &&
              from.first_response == to.first_response && from.groups.size() == to.groups.size() &&
              old.intercept == now.intercept && old.offsets == now.offsets &&
              old.weights == now.weights && old.frequencies == now.frequencies;
  for (std::size_t g = 0; same && g < from.groups.size(); ++g) {
    same = from.groups[g].factors == to.groups[g].factors &&
           from.groups[g].carrier == to.groups[g].carrier;
  }
  return same;
}

void move_used_levels(const Moments& from, const Codes& codes, Moments& to) {
  for (std::size_t input = 0; input < codes.size(); ++input) {
    const std::vector<char>& was_used = from.tally.level_used[input];
    std::vector<char>& used = to.tally.level_used[input];
    if (was_used.empty()) continue;
    require(codes[input].size() + 1 == was_used.size(), "each level needs a new code");
    for (std::size_t level = 0; level < codes[input].size(); ++level) {
      const int code = codes[input][level];
      require(code + Index{1} < std::ssize(used), "a new code is none of the new levels");
      if (!was_used[level]) continue;
      require(code >= 0 && !used[code], "each level that has rows needs a code of its own");
      used[code] = true;
    }
  }
}

/// For each old summary column, the new one. Cells of levels without rows hold only zeros.
std::vector<Index> places_of(const Moments& old, const Codes& codes, const Layout& to) {
  const Layout& from = *old.layout;
  std::vector<Index> places;
  for (Index j = 0; j < from.dense; ++j) places.push_back(j);
  for (std::size_t g = 0; g < from.groups.size(); ++g) {
    for (Index cell = 0; cell < from.groups[g].cells; ++cell) {
      Index rest = cell, place = to.groups[g].first, stride = 1;
      bool has_rows = true;
      for (const int factor : from.groups[g].factors) {
        const Index level = rest % from.levels(factor);
        has_rows &= old.tally.level_used[factor][level] != 0;
        place += codes[factor][level] * stride;
        rest /= from.levels(factor);
        stride *= to.levels(factor);
      }
      places.push_back(has_rows ? place : nowhere);
    }
  }
  return places;
}

}  // namespace

Summary Summary::restated(Design design, const Codes& codes) const {
  const detail::CallScope scope;
  const Moments& old = *moments_;
  refuse_effects(*old.layout, "a renumbering of levels");
  const std::size_t inputs = old.layout->design.inputs.size();
  require(design.inputs.size() == inputs && codes.size() == inputs, "the inputs must be the same");
  const auto layout = std::make_shared<const Layout>(std::move(design));
  refuse_effects(*layout, "a renumbering of levels");
  check_width(layout->width);

  auto now = std::make_shared<Moments>(layout);
  now->tally.rows = old.tally.rows;
  now->tally.checksum = detail::unchecked_rows;
  if (old.tally.rows.used() == 0) return Summary(std::move(now));

  require(has_same_columns(*old.layout, *layout), "only levels and codings may differ");
  move_used_levels(old, codes, *now);
  now->tally.observations = old.tally.observations;
  now->tally.log_weights = old.tally.log_weights;
  now->tally.precision = old.tally.precision;
  now->scaling = old.scaling;
  now->method = old.method;
  now->threads = old.threads;
  const std::vector<Index> places = places_of(old, codes, *layout);
  for (Index i = 0; i < old.layout->width; ++i) {
    if (places[i] == nowhere) continue;
    now->noise[places[i]] = old.noise[i];
    for (Index j = i; j < old.layout->width; ++j) {
      if (places[j] != nowhere) now->cross(places[i], places[j]) = old.cross(i, j);
    }
  }
  return Summary(std::move(now));
}

}  // namespace gramian
