// The one way from rows to a solved summary: which route runs, and what follows if it falls short.
#pragma once

#include "absorb/absorb.hpp"
#include "solve/factorization.hpp"

namespace gramian::detail {

/// What is known before the rows are read.
struct HeadStart {
  std::shared_ptr<const Moments> moments = nullptr;  ///< The first route's result.
  std::vector<Digits> digits = {};
  AbsorbingHints absorbing = {};

  /// Tally::level_used of a larger fit, whose columns this one is to have.
  const std::vector<std::vector<char>>* levels = nullptr;

  /// `layout` has the summary's terms and cells.
  static HeadStart from(const FirstReading& first, const Layout& layout);
};

/// The result may fall short of its tolerance if the method was asked for by name.
std::shared_ptr<const Factorization> estimate(Team& team, const Source& source,
                                              std::shared_ptr<const Layout> layout, Method method,
                                              Missing missing, HeadStart start);

}  // namespace gramian::detail
