#include "reduce/affordable.hpp"

#include <cmath>

#include "gramian/errors.hpp"
#include "gramian/summary.hpp"
#include "parallel/machine.hpp"

namespace gramian {
namespace detail {
namespace {

// Bytes for each of the p^2 entries: the summary and the solve's matrices, and a thread's sums.
constexpr double shared_bytes_per_entry = 56, thread_bytes_per_entry = 24;

// Narrower work takes under 2 MB a thread, and is not worth a look at the machine.
constexpr Index fewest_checked_columns = 256;

/// How many threads memory allows. Throws if it is none.
int affordable_threads(Index columns) {
  const double entries = std::pow(static_cast<double>(columns), 2), limit = memory_limit();
  const double threads = (limit / entries - shared_bytes_per_entry) / thread_bytes_per_entry;
  if (threads >= 1) return static_cast<int>(std::min(threads, 1e6));
  const auto gigabytes = [](double bytes) { return std::to_string(std::llround(bytes / 1e9)); };
  throw DataError("a model of " + std::to_string(columns) + " columns needs about " +
                  gigabytes(entries * (shared_bytes_per_entry + thread_bytes_per_entry)) +
                  " GB for its p x p matrices, and there are " + gigabytes(limit) +
                  " GB of memory; use fewer columns");
}

}  // namespace

void require_affordable(Team& team, const Layout& layout) {
  if (layout.width >= fewest_checked_columns) team.limit_threads(affordable_threads(layout.width));
}

std::shared_ptr<const Layout> plan_layout(Team& team, const Design& design) {
  auto layout = std::make_shared<const Layout>(design);
  if (FilledCells none = no_filled_cells(design); !none.empty()) {
    layout = std::make_shared<const Layout>(design, std::move(none));
  }
  require_affordable(team, *layout);
  return layout;
}

}  // namespace detail

void check_width(std::int64_t columns) {
  if (columns < detail::fewest_checked_columns) return;
  const detail::CallScope scope;
  detail::affordable_threads(columns);
}

}  // namespace gramian
