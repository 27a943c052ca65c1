// Renumbering a factor's levels only moves its cells about.

#include <numeric>
#include <stdexcept>

#include "parallel/call_scope.hpp"
#include "reduce/moments.hpp"

namespace gramian {
namespace {

using detail::FilledCells;
using detail::Index;
using detail::Layout;
using detail::Moments;
using detail::Tally;
using Codes = std::vector<std::vector<int>>;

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

/// Fills in `now`, which has room for the new levels.
void move_used_levels(const Tally& old, const Codes& codes, Tally& now) {
  for (std::size_t input = 0; input < codes.size(); ++input) {
    const std::vector<char>& was_used = old.level_used[input];
    std::vector<char>& used = now.level_used[input];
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

/// Calls move(old summary column, new combination) for each cell of group g that may have rows.
template <class Move>
void for_each_cell(const Moments& old, std::size_t g, const Codes& codes, const Layout& to,
                   Move move) {
  const Layout& from = *old.layout;
  const detail::CellGroup& group = from.groups[g];
  for (Index combination = 0; combination < group.combinations(); ++combination) {
    const Index column = group.first + group.cell_of(combination);
    Index rest = combination, renumbered = 0, stride = 1;
    // A cell whose numbers are all zero may have rows all the same.
    bool has_rows = group.carrier == 0 ? old.cross(column, column).high != 0
                                       : !group.is_spare(column - group.first);
    for (const int factor : group.factors) {
      const Index level = rest % from.levels(factor);
      has_rows &= old.tally.level_used[factor][level] != 0;
      renumbered += codes[factor][level] * stride;
      rest /= from.levels(factor);
      stride *= to.levels(factor);
    }
    if (has_rows) move(column, renumbered);
  }
}

FilledCells filled_cells(const Moments& old, const Codes& codes, const Layout& to) {
  FilledCells filled = detail::no_filled_cells(to.design);
  for (std::size_t term = 0; term < filled.size(); ++term) {
    if (filled[term].empty()) continue;
    for_each_cell(old, to.term_starts[term], codes, to,
                  [&](Index, Index combination) { filled[term][combination] = true; });
  }
  return filled;
}

}  // namespace

Summary Summary::restated(Design design, const Codes& codes) const {
  const detail::CallScope scope;
  const Moments& old = *moments_;
  require_no_effects(*old.layout);
  const std::size_t inputs = old.layout->design.inputs.size();
  require(design.inputs.size() == inputs && codes.size() == inputs, "the inputs must be the same");
  const Layout every_cell(std::move(design));
  require_no_effects(every_cell);

  const bool has_rows = old.tally.rows.used() > 0;
  Tally levels(every_cell);
  if (has_rows) {
    require(has_same_columns(*old.layout, every_cell), "only levels and codings may differ");
    move_used_levels(old.tally, codes, levels);
  }
  const auto layout = std::make_shared<const Layout>(
      every_cell.design,
      has_rows ? filled_cells(old, codes, every_cell) : detail::no_filled_cells(every_cell.design));
  check_width(layout->width);

  std::vector<Index> places(old.layout->width, -1);
  std::iota(places.begin(), places.begin() + old.layout->dense, 0);
  for (std::size_t g = 0; has_rows && g < layout->groups.size(); ++g) {
    const detail::CellGroup& group = layout->groups[g];
    for_each_cell(old, g, codes, *layout, [&](Index column, Index combination) {
      places[column] = group.first + group.cell_of(combination);
    });
  }
  auto now = std::make_shared<Moments>(has_rows ? old.moved(layout, places) : Moments(layout));
  now->tally.rows = old.tally.rows;
  now->tally.level_used = std::move(levels.level_used);
  now->tally.checksum = detail::unchecked_rows;
  return Summary(std::move(now));
}

}  // namespace gramian
