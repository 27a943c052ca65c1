#include "solve/coding.hpp"

#include <array>

#include "gramian/errors.hpp"

namespace gramian::detail {
namespace {

std::vector<int> levels_in_model(const Moments& moments, int input) {
  const std::vector<char>& used = moments.tally.level_used[input];
  std::vector<int> levels;
  for (int code = 0; code + 1 < std::ssize(used); ++code) {
    if (used[code] || moments.layout->design.inputs[input].keep_empty_levels)
      levels.push_back(code);
  }
  if (levels.size() == 1) {
    throw DataError("the factor " + moments.layout->describe(input) +
                    " has only one level in the rows that are used; leave it out of the model");
  }
  return levels;
}

}  // namespace

ColumnMap::ColumnMap(const Moments& moments, Structure& structure) {
  const Layout& layout = *moments.layout;
  structure.levels.resize(layout.design.inputs.size());
  for (int input = 0; input < std::ssize(layout.design.inputs); ++input) {
    if (layout.design.inputs[input].levels)
      structure.levels[input] = levels_in_model(moments, input);
  }
  structure.columns.reserve(layout.width);
  if (layout.design.intercept) {
    structure.columns.push_back({});
    sums_.push_back(std::array{Addend{0, 1}});
  }
  for (int term = 0; term < std::ssize(layout.design.terms); ++term) {
    add_term(layout, term, structure);
  }
  for (Index j = layout.first_response; j < layout.dense; ++j)
    sums_.push_back(std::array{Addend{j, 1}});
}

void ColumnMap::add_term(const Layout& layout, int term, Structure& structure) {
  const std::vector<Part>& parts = layout.design.terms[term].parts;
  const auto choices_in = [&](const Part& part) -> Index {
    if (!layout.is_factor(part)) return std::ssize(part.inputs);
    return std::ssize(structure.levels[part.inputs[0]]) - (part.coding != Coding::full);
  };
  Index columns = 1;
  for (const Part& part : parts) columns *= choices_in(part);

  for (Index column = 0; column < columns; ++column) {
    ModelColumn described{term, {}};
    SmallVector<Addend> cells{{0, 1}};
    Index rest = column, product = 0, products_so_far = 1, cells_so_far = 1;
    for (const Part& part : parts) {
      int choice = static_cast<int>(rest % choices_in(part));
      rest /= choices_in(part);
      if (layout.is_factor(part)) {
        const std::vector<int>& levels = structure.levels[part.inputs[0]];
        const int code = levels[choice + (part.coding == Coding::treatment)];
        for (std::size_t i = 0, count = cells.size(); i < count; ++i) {
          if (part.coding == Coding::sum) {
            cells.push_back({cells[i].column + levels.back() * cells_so_far, -cells[i].sign});
          }
          cells[i].column += code * cells_so_far;
        }
        cells_so_far *= layout.levels(part.inputs[0]);
        if (part.coding != Coding::sum) choice = code;
      } else {
        product += choice * products_so_far;
        products_so_far *= choices_in(part);
      }
      described.choices.push_back(choice);
    }
    const Index start = layout.term_starts[term] + product * (layout.absorbs() ? cells_so_far : 1);
    for (Addend& cell : cells)
      cell.column += cells_so_far == 1 || layout.absorbs() ? start : layout.groups[start].first;
    sums_.push_back(cells);
    structure.columns.push_back(std::move(described));
  }
}

}  // namespace gramian::detail
