#include <cmath>
#include <stdexcept>

#include "gramian/validation.hpp"
#include "numeric/hash.hpp"
#include "numeric/matrix.hpp"
#include "parallel/team.hpp"

namespace gramian {
namespace {

using detail::Index;

detail::Permutation keyed_permutation(Index count, std::uint64_t seed) {
  auto side = static_cast<Index>(std::sqrt(static_cast<double>(count)));
  while (side * side < count) ++side;
  // With few digits to choose from, a round mixes little.
  detail::Permutation permutation{count, side, side < 256 ? 12 : 4, {}};
  for (Index round = 0; round < permutation.rounds; ++round) {
    permutation.keys[round] = detail::mixed(detail::mixed(seed) + round);
  }
  return permutation;
}

}  // namespace

void shuffled_folds(std::span<std::int32_t> out, int k, std::uint64_t seed,
                    const Execution& execution) {
  if (k < 1) throw std::invalid_argument("there must be at least one fold");
  detail::Team team(execution);
  constexpr Index task_rows = Index{1} << 15;
  const Index rows = std::ssize(out);
  const detail::Permutation permutation = keyed_permutation(rows, seed);
  team.for_each(detail::ceil_div(rows, task_rows), true, [&](Index task) {
    const Index end = std::min((task + 1) * task_rows, rows);
    team.kernels().permute_rows(out.data(), permutation, task * task_rows, end, k);
  });
}

}  // namespace gramian
