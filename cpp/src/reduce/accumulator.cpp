#include "gramian/accumulator.hpp"

#include <algorithm>
#include <stdexcept>

#include "pack/limits.hpp"

namespace gramian {
namespace {

/// Another source's rows, numbered on from `first_row` whatever that source calls them.
class Renumbered final : public Source {
 public:
  Renumbered(const Source& source, std::int64_t first_row)
      : source_(source), first_row_(first_row) {}

  void read(const Visitor& visit) const override {
    std::int64_t next_row = first_row_;
    source_.read([&](std::span<const Batch> given) {
      std::vector<Batch> batches(given.begin(), given.end());
      for (Batch& batch : batches) {
        batch.first_row = next_row;
        next_row = detail::end_of_rows(next_row, batch.rows);
      }
      visit(batches);
    });
  }

 private:
  const Source& source_;
  std::int64_t first_row_;
};

}  // namespace

Accumulator::Accumulator(Design design, Options options, std::int64_t first_row)
    : design_(std::move(design)),
      options_(std::move(options)),
      first_row_(first_row),
      summary_(summarize(Renumbered(Table(0, {}), first_row), design_, options_)) {}

void Accumulator::update(const Source& batch) {
  merge(summarize(Renumbered(batch, first_row_ + summary_.rows().read), design_, options_));
}

void Accumulator::merge(const Summary& other) { summary_ = summary_.merged_with(other); }

void Accumulator::merge(const Accumulator& other) {
  merge(other.summary_);
  first_row_ = std::min(first_row_, other.first_row_);
}

std::vector<Fit> Accumulator::fit_each() const { return solve(summary_, options_.execution); }

Fit Accumulator::fit() const {
  if (design_.responses.size() != 1) throw std::invalid_argument("fit takes one response");
  return std::move(fit_each().front());
}

}  // namespace gramian
