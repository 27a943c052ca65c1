#include "robust/nesting.hpp"

#include "rows/row_pass.hpp"

namespace gramian::detail {
namespace {

/// Whether one factor lies within one way of clustering. No order of the rows changes the answer.
struct Nesting {
  std::vector<std::atomic<std::uint32_t>> homes;  ///< By level: its cluster plus 1, once seen.
  std::atomic<bool> holds = true;

  void add(const Block& block, const std::int32_t* levels, const std::int32_t* clusters) {
    if (!holds) return;
    for (Index i = 0; i < block.rows; ++i) {
      if (block.keep[i] == 0) continue;
      const std::uint32_t cluster = static_cast<std::uint32_t>(clusters[i]) + 1;
      std::atomic<std::uint32_t>& home = homes[levels[i]];
      std::uint32_t seen = home.load(std::memory_order_relaxed);
      if (seen == 0 && home.compare_exchange_strong(seen, cluster)) continue;
      if (seen == cluster) continue;
      holds = false;
      return;
    }
  }
};

}  // namespace

Index nested_parameters(Team& team, const Factorization& factorization, const Source& source,
                        std::span<const std::span<const std::int32_t>> clusters) {
  const Absorption& absorption = *factorization.absorption();
  const Index factors = absorption.nodes.factors(), ways = std::ssize(clusters);
  std::vector<Nesting> nestings(factors * ways);
  for (Index at = 0; at < factors * ways; ++at) {
    nestings[at].homes = decltype(Nesting::homes)(absorption.nodes.levels(at / ways));
  }
  write_fitted_rows(
      team, factorization, source, packed_as_fitted(factorization).with_effects(), [&] {
        return [&](const Block& block) {
          for (Index at = 0; at < factors * ways; ++at) {
            nestings[at].add(block, block.levels[at / ways], &clusters[at % ways][block.first_row]);
          }
        };
      });
  std::vector<Index> nested;
  for (Index f = 0; f < factors; ++f) {
    const auto first = nestings.begin() + f * ways;
    const auto holds = [](const Nesting& nesting) { return nesting.holds.load(); };
    if (std::any_of(first, first + ways, holds)) nested.push_back(f);
  }
  return nested.empty() ? 0 : absorption.rank_of(std::move(nested)) - 1;
}

}  // namespace gramian::detail
