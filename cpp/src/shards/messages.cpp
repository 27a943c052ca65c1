// How the parts of a job that have no `fields` are sent.

#include "gramian/state.hpp"
#include "pack/message.hpp"
#include "rows/effect_inverse.hpp"

namespace gramian::detail {

void Courier::carry(std::shared_ptr<const Layout>& layout) {
  if (!is_reading()) {
    (*this)(layout->design, layout->filled, layout->held_out, layout->absorption != nullptr);
    if (layout->absorption) (*this)(*layout->absorption);
    return;
  }
  Design design;
  FilledCells filled;
  (*this)(design, filled);
  const auto read = std::make_shared<Layout>(std::move(design), std::move(filled));
  carry(read->held_out);
  if (carried(false)) {
    const auto absorption = std::make_shared<Absorption>(*read);
    carry(*absorption);
    read->absorption = absorption;
  }
  layout = read;
}

// The effects are left out, since the job has them.
void Courier::carry(std::shared_ptr<Moments>& moments) {
  Design design = is_reading() ? Design() : moments->layout->design;
  FilledCells filled = is_reading() ? FilledCells() : moments->layout->filled;
  (*this)(design, filled);
  if (is_reading()) {
    moments = std::make_shared<Moments>(std::make_shared<Layout>(design, std::move(filled)));
  }
  (*this)(moments->scaling, moments->cross, moments->noise, moments->tally, moments->digits,
          moments->method, moments->threads);
}

void Courier::carry(std::optional<Fit>& fit) {
  if (!carried(fit.has_value())) return;
  Design design = fit ? fit->factorization().moments->layout->design : Design();
  State state = fit ? state_of(*fit) : State();
  carry(design);
  auto next = state.begin();
  for (std::size_t left = carried(state.size()); left > 0; --left) {
    if (!is_reading()) {
      (*this)(next->first, next->second);
      ++next;
    } else {
      carry(state[carried(std::string())]);
    }
  }
  if (is_reading()) fit = restore_fit(design, state);

  const Absorption* absorption = fit->factorization().absorption();
  if (!absorption) return;
  // No stored fit has this. One that has just been restored is still ours alone to change.
  if (!carried(absorption->has_column_of_ones) && is_reading()) {
    const_cast<Absorption*>(absorption)->has_column_of_ones = false;
  }
  LazyInverse& lazy = *absorption->inverse;
  const std::lock_guard lock(lazy.mutex);
  if (!carried(lazy.made != nullptr)) return;
  if (is_reading()) lazy.made = std::make_shared<EffectInverse>();
  (*this)(*lazy.made);
}

}  // namespace gramian::detail
