#pragma once

#include "gramian/gramian.h"
#include "gramian/options.hpp"

namespace gramian::detail {

/// Null gives `otherwise`.
Execution execution_of(const gramian_execution* given, const Execution& otherwise = {});

Options options_of(const gramian_options* given);

inline bool has_intercept(const gramian_options* given) { return !given || !given->no_intercept; }

}  // namespace gramian::detail
