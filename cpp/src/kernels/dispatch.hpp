#pragma once

#include "gramian/options.hpp"
#include "kernels/kernels.hpp"

namespace gramian::detail {

/// Settles Isa::automatic. Throws std::invalid_argument for a set that cannot run here.
Isa choose_isa(Isa requested);

const Kernels& kernels_for(Isa chosen);

}  // namespace gramian::detail
