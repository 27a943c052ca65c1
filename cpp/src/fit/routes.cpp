// The ways in: which route runs, and what happens when it falls short.

#include <stdexcept>

#include "absorb/absorb.hpp"
#include "fit/refine.hpp"
#include "fit/sharpen.hpp"
#include "gramian/errors.hpp"
#include "pack/filled_cells.hpp"
#include "reduce/affordable.hpp"
#include "reduce/reduce.hpp"
#include "solve/factor.hpp"

namespace gramian {
namespace {

using detail::Factor;

[[noreturn]] void refuse(const Factor& factor) {
  const detail::Layout& layout = *factor.moments->layout;
  std::string cause;
  if (factor.triangle.undecided) {
    const ModelColumn& column =
        factor.structure.columns[factor.map.reported(*factor.triangle.undecided)];
    std::vector<int> inputs;
    for (const int choice : column.choices) {
      const Part& part = layout.design.terms[column.term].parts[inputs.size()];
      inputs.push_back(part.inputs[layout.is_factor(part) ? 0 : choice]);
    }
    cause = "cannot tell whether " + layout.describe(inputs) +
            " is a combination of the columns before it";
  } else {
    const double digits = std::max(-std::log10(factor.report.estimated_error), 0.0);
    cause = "can promise only " + std::to_string(static_cast<int>(digits)) +
            " correct digits, not 10: the columns are nearly collinear, or the fit nearly perfect";
  }
  throw AccuracyError("the 'cholesky' method " + cause +
                      ". Use 'auto', which then works in more digits");
}

std::vector<Fit> fits_of(const std::shared_ptr<const Factor>& factor) {
  std::vector<Fit> fits;
  for (int response = 0; response < std::ssize(factor->triangle.responses); ++response) {
    fits.emplace_back(factor, response);
  }
  return fits;
}

}  // namespace

std::vector<Fit> solve(const Summary& summary, const Execution& execution) {
  detail::Team team(execution);
  const auto factor = std::make_shared<const Factor>(team, summary.moments());
  if (!factor->delivers()) refuse(*factor);
  return fits_of(factor);
}

std::vector<Fit> solve_as_it_is(const Summary& summary, const Execution& execution) {
  detail::Team team(execution);
  const auto factor = std::make_shared<Factor>(team, summary.moments());
  if (factor->triangle.undecided) factor->accept_verdicts(team);
  return fits_of(factor);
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
    auto factor = std::make_shared<Factor>(team, moments);
    if (!factor->needs_digits()) return factor;
    moments->digits = digits = detail::sample_digits(team.kernels(), source, *layout);
    if (!factor->depends_on_digits()) return factor;
    factor.reset();
    return std::make_shared<Factor>(team, moments);
  };
  const auto factor_by = [&](Method method) {
    return solved(reduce(team, source, layout, method, options.missing, detail::Sampling::none));
  };
  auto factor = factor_by(options.method);
  const auto falls_short = [&] {
    return options.method == Method::automatic && !factor->delivers();
  };
  if (auto sharper = falls_short() ? sharpen(team, *factor, source) : nullptr) {
    factor.reset();
    factor = solved(sharper);
  }
  if (falls_short()) {
    factor.reset();
    factor = factor_by(Method::precise);
  }
  if (!factor->delivers()) refuse(*factor);
  if (factor->report.method == Method::precise) refine_residual_squares(team, *factor, source);
  return fits_of(factor);
}

Fit fit(const Source& source, const Design& design, const Options& options) {
  if (design.responses.size() != 1) throw std::invalid_argument("fit takes one response");
  return std::move(fit_each(source, design, options).front());
}

}  // namespace gramian
