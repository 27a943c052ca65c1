#include <set>

#include "gramian/combinations.hpp"
#include "rows/input_block.hpp"
#include "rows/row_pass.hpp"

namespace gramian {
namespace detail {
namespace {

// 1 GB of double-doubles.
constexpr Index most_product_cells = Index{1} << 26;

// Rows of one cell often follow each other, and would wait for each other's sums. So they take
// turns among copies of a table that is small enough.
constexpr Index table_copies = 4, most_copied_cells = 256;

Index cells_of(const Product& product) {
  Index cells = 1;
  for (const auto& [column, levels] : product.factors) {
    if (levels < 1) throw std::invalid_argument("a factor needs at least one level");
    if ((cells *= levels) > most_product_cells)
      throw DataError("these factors cross into too many cells to sum over");
  }
  return cells;
}

/// Shows the packer only the fit's inputs, and keeps the whole of the batches for its consumers.
class FittedInputs final : public Source {
 public:
  FittedInputs(const Source& source, std::size_t inputs) : source_(source), inputs_(inputs) {}

  void read(const Visitor& visit) const override {
    source_.read_in_any_order([&](std::span<const Batch> batches) {
      whole_ = batches;
      std::vector<Batch> own(batches.begin(), batches.end());
      for (Batch& batch : own) batch.columns.resize(std::min(inputs_, batch.columns.size()));
      visit(own);
    });
  }
  bool is_external() const override { return source_.is_external(); }

  const Batch& batch_of(const Block& block) const {
    return *(std::ranges::upper_bound(whole_, block.first_row, {}, &Batch::first_row) - 1);
  }

 private:
  const Source& source_;
  std::size_t inputs_;
  mutable std::span<const Batch> whole_;
};

/// A column's least and greatest values, and one between them if it has any.
struct FewValues {
  std::set<double> values;

  void add(double value) {
    values.insert(value);
    if (values.size() > 3) values.erase(std::next(values.begin()));
  }
};

struct RunSums {
  std::vector<std::vector<double>> sums;
  std::vector<FewValues> ranges;
};

class ProductSummer {
 public:
  ProductSummer(const Kernels& kernels, const FittedInputs& source,
                std::span<const Product> products, std::span<const int> ranged)
      : kernels_(kernels),
        source_(source),
        products_(products),
        ranged_(ranged),
        inputs_(kernels, columns(), row_block_rows) {}

  void add(const Block& block) {
    if (run_.sums.empty()) start_run();
    const Batch& batch = source_.batch_of(block);
    if (std::exchange(batch_, &batch) != &batch) inputs_.open(batch);
    inputs_.read(block.first_row - batch.first_row, block.rows);
    kernels_.scale_rows(inputs_.all(), block.keep);
    for (std::size_t k = 0; k < products_.size(); ++k) add(block, products_[k], run_.sums[k]);
    for (std::size_t k = 0; k < ranged_.size(); ++k)
      widen(block, inputs_.numbers(ranged_[k]), run_.ranges[k]);
  }

  RunSums finish() {
    batch_ = nullptr;
    return std::exchange(run_, {});
  }

 private:
  enum Slot { carrier, combination, slots };

  std::vector<int> columns() const {
    std::vector<int> all(ranged_.begin(), ranged_.end());
    for (const Product& product : products_) {
      all.insert(all.end(), product.numbers.begin(), product.numbers.end());
      for (const auto& factor : product.factors) all.push_back(factor.first);
    }
    return all;
  }

  /// A table ends with a cell for the rows that are in no other.
  void start_run() {
    for (const Product& product : products_) {
      const Index cells = cells_of(product);
      run_.sums.emplace_back((cells + 1) * (cells <= most_copied_cells ? table_copies : 1));
    }
    run_.ranges.resize(ranged_.size());
  }

  void add(const Block& block, const Product& product, std::vector<double>& sums) {
    const Index padded = block.packed.rows;
    const double* values = block.frequencies ? block.frequencies : block.keep;
    const auto multiply = [&](const double* by) {
      kernels_.multiply(work_[carrier], values, by, padded);
      values = work_[carrier];
    };
    if (product.is_weighted && block.precision_weights) multiply(block.precision_weights);
    for (const int column : product.numbers) multiply(inputs_.numbers(column));
    if (product.factors.empty()) {
      sums[0] += kernels_.dot(values, block.keep, padded);
      return;
    }
    double* places = work_[combination];
    kernels_.fill(places, 0, padded);
    Index cells = 1;
    for (const auto& [column, levels] : product.factors) {
      kernels_.multiply_add(places, inputs_.codes(column, levels), static_cast<double>(cells),
                            places, 0, padded);
      cells *= levels;
    }
    const Index turns = std::ssize(sums) / (cells + 1) - 1;
    for (Index i = 0; i < block.rows; ++i) {
      const Index cell = std::isnan(places[i]) ? cells : static_cast<Index>(places[i]);
      sums[(i & turns) * (cells + 1) + cell] += values[i];
    }
  }

  void widen(const Block& block, const double* values, FewValues& range) const {
    const Extent extent = kernels_.extent(values, block.keep, block.packed.rows);
    if (extent.min > extent.max) return;
    range.add(extent.min);
    range.add(extent.max);
    for (Index i = 0; range.values.size() < 3 && i < block.rows; ++i) {
      if (block.keep[i] != 0 && values[i] > extent.min && values[i] < extent.max)
        range.add(values[i]);
    }
  }

  const Kernels& kernels_;
  const FittedInputs& source_;
  std::span<const Product> products_;
  std::span<const int> ranged_;
  InputBlock inputs_;
  const Batch* batch_ = nullptr;
  Matrix work_{slots, row_block_rows};
  RunSums run_;
};

}  // namespace
}  // namespace detail

ProductSums sum_products(const Fit& fit, const Source& fitted_rows,
                         std::span<const Product> products, std::span<const int> ranged,
                         const Execution& execution) {
  using namespace detail;
  Team team(execution);
  const Factorization& factorization = fit.factorization();
  const FittedInputs source(fitted_rows, factorization.moments->layout->design.inputs.size());
  std::vector<std::vector<DoubleDouble>> totals;
  std::vector<FewValues> ranges(ranged.size());
  Index all_cells = 0;
  for (const Product& product : products)
    all_cells += std::ssize(totals.emplace_back(cells_of(product)));

  PackingRules rules = packed_as_fitted(factorization).with_effects();
  rules.read_only = true;
  pass_over_fitted_rows(
      team, factorization, source, rules,
      {.block_rows = row_block_rows, .least_run_rows = all_cells, .result_bytes = 8 * all_cells},
      [&] { return ProductSummer(team.kernels(), source, products, ranged); },
      [&](const RunSums& run) {
        for (std::size_t k = 0; k < run.sums.size(); ++k) {
          const std::size_t cells = totals[k].size();
          for (std::size_t copy = 0; copy < run.sums[k].size(); copy += cells + 1) {
            for (std::size_t c = 0; c < cells; ++c) totals[k][c] += run.sums[k][copy + c];
          }
        }
        for (std::size_t k = 0; k < run.ranges.size(); ++k) {
          for (const double value : run.ranges[k].values) ranges[k].add(value);
        }
      });

  ProductSums result;
  for (const std::vector<DoubleDouble>& total : totals) {
    std::vector<double>& sums = result.sums.emplace_back();
    for (const DoubleDouble sum : total) sums.push_back(sum.rounded());
  }
  for (const auto& [values] : ranges) {
    result.ranges.push_back(
        values.empty() ? ColumnRange{not_a_number, not_a_number}
                       : ColumnRange{*values.begin(), *values.rbegin(), values.size() > 2});
  }
  return result;
}

std::vector<double> summed_already(const Fit& fit, const Product& product) {
  using namespace detail;
  const CallScope scope;
  const Moments& moments = *fit.factorization().moments;
  const Layout& layout = *moments.layout;
  if (layout.absorbs() || (layout.design.weights && !product.is_weighted)) return {};
  const auto is_carrier = [&](Index j) {
    return std::ranges::is_permutation(layout.products[j], product.numbers);
  };
  const auto sum_of = [&](Index column) {
    return moments.unshifted(0, column).rounded() / moments.scale(column) /
           moments.scaling.weight_scale;
  };
  for (Index j = 0; product.factors.empty() && j < layout.first_response; ++j) {
    if (is_carrier(j)) return {sum_of(j)};
  }
  for (const CellGroup& group : layout.groups) {
    const auto is_crossed = [&](const std::pair<int, int>& factor) {
      return std::ranges::count(group.factors, factor.first) &&
             layout.levels(factor.first) == factor.second;
    };
    if (!is_carrier(group.carrier) || !std::ranges::all_of(product.factors, is_crossed)) continue;
    std::vector<double> sums(cells_of(product));
    std::vector<Index> codes(layout.design.inputs.size());
    for (Index combination = 0; combination < group.combinations(); ++combination) {
      Index rest = combination, cell = 0, step = 1;
      for (const int input : group.factors) {
        codes[input] = rest % layout.levels(input);
        rest /= layout.levels(input);
      }
      for (const auto& [input, levels] : product.factors) {
        cell += codes[input] * std::exchange(step, step * levels);
      }
      sums[cell] += sum_of(group.first + group.cell_of(combination));
    }
    return sums;
  }
  return {};
}

}  // namespace gramian
