#pragma once

#include <memory>

#include "parallel/team.hpp"
#include "reduce/moments.hpp"

namespace gramian::detail {

/// Whether to sample the values' digits, which a source that can be read again may leave for later.
enum class Sampling { none, digits };

/// Reads the source once. Method::automatic is `precise` for few rows and otherwise `cholesky`.
std::shared_ptr<Moments> reduce(Team& team, const Source& source,
                                const std::shared_ptr<const Layout>& layout, Method method,
                                Missing missing, Sampling sampling);

}  // namespace gramian::detail
