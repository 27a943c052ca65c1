#include "absorb/iteration.hpp"

#include <cmath>

namespace gramian::detail {
namespace {

// Factoring and then iterating costs about as much as this many iterations at the stage before,
// which is given up once it falls behind that pace. The first few say too little to judge by.
constexpr double diagonal_iterations = 80, block_iterations = 400;
constexpr Index trial_iterations = 6;

// Two factors take tens. More may be ill-connected in ways that no two of them show.
constexpr Index most_iterations = 20'000;

/// One column's iteration. With M the preconditioner, the error e of the effects has
/// e'Se <= r'M^-1 r / (the least eigenvalue of M^-1 S), and e'Se is the square of the error that is
/// left in the column. For the inverse of that eigenvalue stands the trace of the inverse of the
/// Lanczos matrix, which is above the inverse of every eigenvalue that the iteration has met.
struct Progress {
  double residual = 0, first_residual = 0;  ///< r'M^-1 r
  double direction = 1;                     ///< p'Mp over that.
  double trace = 1;
  bool done = false;
};

}  // namespace

EffectSolver::EffectSolver(Team& team, Links& links)
    : team_(team),
      links_(links),
      preconditioners_{Preconditioner::diagonal(links)},
      solution_(links.unknowns() * max_lanes),
      residual_(solution_),
      direction_(solution_),
      work_(solution_) {}

Lanes EffectSolver::dot(const double* a, const double* b, Index lines) const {
  Lanes products;
  team_.kernels().dot_lines(products.data(), a, b, lines);
  return products;
}

Lanes EffectSolver::solve(const double* sums, const Lanes& squares, double* effects) {
  const Index first_group = links_.first_group() * max_lanes, gap = links_.groups() * max_lanes;
  const Index length = std::ssize(solution_);
  const auto place_of = [&](Index at) { return at < first_group ? at : at + gap; };
  const double* group_sums = sums + first_group;

  std::fill(solution_.begin(), solution_.end(), 0);
  if (length > 0) {
    links_.multiply(team_, solution_.data(), group_sums, residual_.data());
    for (Index at = 0; at < length; ++at) residual_[at] = sums[place_of(at)] - residual_[at];
  }
  while (length > 0 && !iterate(squares)) strengthen();

  Buffer<double> found(length + gap);
  links_.solve_groups(team_, solution_.data(), group_sums, &found[first_group]);
  for (Index at = 0; at < length; ++at) found[place_of(at)] = solution_[at];
  team_.kernels().multiply_add(effects, found.data(), 1, effects, 0, length + gap);
  return dot(found.data(), sums, links_.unknowns() + links_.groups());
}

void EffectSolver::strengthen() {
  if (stage_ == Stage::diagonal) {
    stage_ = Stage::blocks;
    preconditioners_[0] = Preconditioner::approximate_cholesky(team_, links_);
  } else if (stage_ == Stage::blocks && links_.arity() > 1) {
    stage_ = Stage::blocks_and_pairs;
    for (Index place = 1; place < links_.arity(); ++place) {
      for (Index other = 0; other < place; ++other) {
        preconditioners_.push_back(Preconditioner::of_pair(team_, links_, place, other));
      }
    }
  } else {
    throw AccuracyError(
        "the fixed effects did not converge: their levels are too weakly connected, or the "
        "weights too unequal; fit the factor with the fewest levels as an ordinary term");
  }
}

void EffectSolver::precondition(double* to) {
  const Kernels& kernels = team_.kernels();
  std::copy(residual_.begin(), residual_.end(), to);
  preconditioners_[0].apply(kernels, to);
  for (std::size_t k = 1; k < preconditioners_.size(); ++k) {
    addend_ = residual_;
    preconditioners_[k].apply(kernels, addend_.data());
    kernels.multiply_add(to, addend_.data(), 1, to, 0, std::ssize(addend_));
  }
}

/// Goes on from the solution and the residual that there are. Says whether it converged.
bool EffectSolver::iterate(const Lanes& squares) {
  const Kernels& kernels = team_.kernels();
  const Index lines = links_.unknowns();
  double *x = solution_.data(), *r = residual_.data(), *p = direction_.data(), *work = work_.data();
  const bool is_last_stage =
      stage_ == (links_.arity() > 1 ? Stage::blocks_and_pairs : Stage::blocks);
  const double allowed = stage_ == Stage::diagonal ? diagonal_iterations : block_iterations;
  std::array<Progress, max_lanes> columns;
  std::fill(direction_.begin(), direction_.end(), 0);

  for (Index iteration = 0; iteration < most_iterations; ++iteration, ++iterations_) {
    precondition(work);
    const Lanes residuals = dot(r, work, lines);
    const double pace = std::pow(iteration_tolerance, 2 * static_cast<double>(iteration) / allowed);
    Lanes carried{}, steps{}, negated{};
    bool all_done = true, behind = false;
    for (Index j = 0; j < max_lanes; ++j) {
      Progress& column = columns[j];
      column.done |= residuals[j] * column.trace <= std::pow(iteration_tolerance, 2) * squares[j];
      if (column.done) continue;
      all_done = false;
      if (iteration == 0) {
        column.first_residual = residuals[j];
      } else {
        carried[j] = residuals[j] / column.residual;
      }
      column.residual = residuals[j];
      column.direction = 1 + carried[j] * column.direction;
      behind |= column.residual > pace * column.first_residual;
    }
    if (all_done) return true;
    if (!is_last_stage && behind && iteration >= trial_iterations) return false;

    kernels.add_scaled_lines(p, p, carried.data(), work, lines);
    links_.multiply(team_, p, nullptr, work);
    const Lanes curvatures = dot(p, work, lines);
    for (Index j = 0; j < max_lanes; ++j) {
      if (columns[j].done) continue;
      if (!(curvatures[j] > 0)) return false;
      steps[j] = columns[j].residual / curvatures[j];
      negated[j] = -steps[j];
      columns[j].trace += steps[j] * columns[j].direction;
    }
    kernels.add_scaled_lines(x, p, steps.data(), x, lines);
    kernels.add_scaled_lines(r, work, negated.data(), r, lines);
  }
  return false;
}

}  // namespace gramian::detail
