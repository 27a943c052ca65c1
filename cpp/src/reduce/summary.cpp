#include <stdexcept>

#include "reduce/affordable.hpp"
#include "reduce/reduce.hpp"

namespace gramian {

std::string_view name_of(Method method) {
  constexpr std::string_view names[] = {"auto", "cholesky", "qr", "precise"};
  return names[static_cast<int>(method)];
}

Summary::Summary(std::shared_ptr<const detail::Moments> moments) : moments_(std::move(moments)) {}

const RowCounts& Summary::rows() const { return moments_->tally.rows; }

Summary Summary::merged_with(const Summary& other) const {
  const detail::CallScope scope;
  if (moments_->layout->design != other.moments_->layout->design) {
    throw std::invalid_argument("only summaries of the same design can be merged");
  }
  require_no_effects(*moments_->layout);
  auto merged = std::make_shared<detail::Moments>(*moments_);
  merged->merge(*other.moments_);
  return Summary(std::move(merged));
}

Summary summarize(const Source& source, const Design& design, const Options& options) {
  detail::Team team(options.execution);
  const Method method = options.method == Method::automatic ? Method::precise : options.method;
  return Summary(reduce(team, source, plan_layout(team, design), method, options.missing,
                        detail::Sampling::digits));
}

}  // namespace gramian
