#pragma once

#include "gramian/options.hpp"
#include "kernels/kernels.hpp"

namespace gramian::detail {

/// Settles Isa::automatic. Throws std::invalid_argument for a set that cannot run here.
Isa choose_isa(Isa requested);

const Kernels& kernels_for(Isa chosen);

/// Whether vector additions run beside multiplications, as on AMD's cores, and not instead of them.
bool has_separate_adders();

}  // namespace gramian::detail
