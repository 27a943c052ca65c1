// The ways in: which route runs, and what happens when it falls short.

#include <stdexcept>

#include "absorb/absorb.hpp"
#include "fit/refine_columns.hpp"
#include "fit/refine_rss.hpp"
#include "gramian/errors.hpp"
#include "pack/filled_cells.hpp"
#include "reduce/affordable.hpp"
#include "reduce/reduce.hpp"
#include "solve/factorization.hpp"

namespace gramian {
namespace {

using detail::Factorization;

[[noreturn]] void refuse(const Factorization& factorization) {
  const detail::Layout& layout = *factorization.moments->layout;
  std::string cause;
  if (factorization.triangle.undecided) {
    const ModelColumn& column =
        factorization.structure
            .columns[factorization.map.reported(*factorization.triangle.undecided)];
    std::vector<int> inputs;
    for (const int choice : column.choices) {
      const Part& part = layout.design.terms[column.term].parts[inputs.size()];
      inputs.push_back(part.inputs[layout.is_factor(part) ? 0 : choice]);
    }
    cause = "cannot tell whether " + layout.describe(inputs) +
            " is a combination of the columns before it";
  } else {
    const double digits = std::max(-std::log10(factorization.report.estimated_error), 0.0);
    cause = "can promise only " + std::to_string(static_cast<int>(digits)) +
            " correct digits, not 10: the columns are nearly collinear, or the fit nearly perfect";
  }
  throw AccuracyError("the 'cholesky' method " + cause +
                      ". Use 'auto', which then works in more digits");
}

std::vector<Fit> fits_of(const std::shared_ptr<const Factorization>& factorization) {
  std::vector<Fit> fits;
  for (int response = 0; response < std::ssize(factorization->triangle.responses); ++response) {
    fits.emplace_back(factorization, response);
  }
  return fits;
}

}  // namespace

std::vector<Fit> solve(const Summary& summary, const Execution& execution) {
  detail::Team team(execution);
  const auto factorization = std::make_shared<const Factorization>(team, summary.moments());
  if (!factorization->meets_tolerance()) refuse(*factorization);
  return fits_of(factorization);
}

std::vector<Fit> solve_as_it_is(const Summary& summary, const Execution& execution) {
  detail::Team team(execution);
  const auto factorization = std::make_shared<Factorization>(team, summary.moments());
  if (factorization->triangle.undecided) factorization->accept_verdicts(team);
  return fits_of(factorization);
}

std::vector<Fit> fit_each(const Source& source, const Design& design, const Options& options) {
  detail::Team team(options.execution);
  auto layout = plan_layout(team, design);
  if (layout->absorbs()) {
    // The effects are found for each column, so the columns must be known first.
    if (!layout->filled.empty()) {
      source.read([&](std::span<const Batch> batches) {
        layout = with_cells_of(team, detail::RowRange(batches), layout);
      });
      require_affordable(team, *layout);
    }
    layout = absorb(team, source, *layout, options.missing);
  }
  // The values are looked at only once a solve is in doubt, which an ordinary one never is.
  std::vector<detail::Digits> digits;
  const auto solved = [&](const std::shared_ptr<detail::Moments>& moments) {
    moments->digits = digits;
    auto factorization = std::make_shared<Factorization>(team, moments);
    if (!factorization->needs_digits()) return factorization;
    moments->digits = digits = detail::sample_digits(team.kernels(), source, *layout);
    if (!factorization->depends_on_digits()) return factorization;
    factorization.reset();
    return std::make_shared<Factorization>(team, moments);
  };
  const auto factor_by = [&](Method method) {
    return solved(reduce(team, source, layout, method, options.missing, detail::Sampling::none));
  };
  auto factorization = factor_by(options.method);
  const auto falls_short = [&] {
    return options.method == Method::automatic && !factorization->meets_tolerance();
  };
  if (auto sharper = falls_short() ? refine_columns(team, *factorization, source) : nullptr) {
    factorization.reset();
    factorization = solved(sharper);
  }
  if (falls_short()) {
    factorization.reset();
    factorization = factor_by(Method::precise);
  }
  if (!factorization->meets_tolerance()) refuse(*factorization);
  if (factorization->report.method == Method::precise)
    refine_residual_squares(team, *factorization, source);
  return fits_of(factorization);
}

Fit fit(const Source& source, const Design& design, const Options& options) {
  if (design.responses.size() != 1) throw std::invalid_argument("fit takes one response");
  return std::move(fit_each(source, design, options).front());
}

}  // namespace gramian
