#pragma once

#include <memory>

#include "parallel/team.hpp"
#include "reduce/moments.hpp"

namespace gramian::detail {

/// Reads the source once. Method::automatic is `precise` for few rows and otherwise `cholesky`.
std::shared_ptr<const Moments> reduce(Team& team, const Source& source,
                                      const std::shared_ptr<const Layout>& layout, Method method,
                                      Missing missing);

}  // namespace gramian::detail
