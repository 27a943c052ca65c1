#include "pack/filled_cells.hpp"

namespace gramian::detail {
namespace {

constexpr Index marking_block_rows = 1024;

void include(FilledCells& filled, const FilledCells& more) {
  for (std::size_t term = 0; term < more.size(); ++term) {
    for (std::size_t cell = 0; cell < more[term].size(); ++cell) {
      filled[term][cell] |= more[term][cell];
    }
  }
}

struct CellMarker {
  const FilledCells& none;
  std::span<const std::size_t> terms;  ///< Those that the block's groups stand for.
  FilledCells run = none;

  void add(const Block& block) {
    for (std::size_t g = 0; g < terms.size(); ++g) {
      char* flags = run[terms[g]].data();
      const std::int32_t* cells = block.cells[g];
      for (Index i = 0; i < block.rows; ++i) {
        if (block.keep[i] != 0) flags[cells[i]] = true;
      }
    }
  }

  FilledCells finish() { return std::exchange(run, none); }
};

std::shared_ptr<const Layout> relaid(std::shared_ptr<const Layout> layout, FilledCells filled) {
  if (filled == layout->filled) return layout;
  return std::make_shared<const Layout>(layout->design, std::move(filled));
}

}  // namespace

std::shared_ptr<const Layout> with_cells_of(Team& team, const RowRange& range,
                                            std::shared_ptr<const Layout> layout) {
  if (layout->filled.empty()) return layout;
  Design crossings{layout->design.inputs, {}, true, {layout->design.responses[0]}, {}, {}, {}};
  std::vector<std::size_t> terms;
  for (std::size_t term = 0; term < layout->filled.size(); ++term) {
    if (layout->filled[term].empty()) continue;
    terms.push_back(term);
    std::erase_if(crossings.terms.emplace_back(layout->design.terms[term]).parts,
                  [&](const Part& part) { return !layout->is_factor(part); });
  }
  const Layout every_cell(std::move(crossings));
  const Scaling unscaled(every_cell);
  const FilledCells none = no_filled_cells(layout->design);
  FilledCells filled = layout->filled;
  Tally ignored(every_cell);
  run_pass(
      team, range, {every_cell, unscaled, Missing::drop, Reading::predictors},
      Cuts(range.rows(), every_cell, {marking_block_rows, 8 * every_cell.width}), ignored,
      [&] { return CellMarker{none, terms}; },
      [&](const FilledCells& run) { include(filled, run); });
  return relaid(std::move(layout), std::move(filled));
}

std::shared_ptr<const Layout> with_cells_of(const Layout& other,
                                            std::shared_ptr<const Layout> layout) {
  if (layout->filled.empty()) return layout;
  FilledCells filled = other.filled;
  if (!filled.empty()) include(filled, layout->filled);
  return relaid(std::move(layout), std::move(filled));
}

}  // namespace gramian::detail
