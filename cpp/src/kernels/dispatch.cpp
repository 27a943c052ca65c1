#include "kernels/dispatch.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace gramian {

std::string_view name_of(Isa isa) {
  constexpr std::string_view names[] = {"auto", "baseline", "avx2", "avx512"};
  return names[static_cast<int>(isa)];
}

namespace {

/// A CPU that runs one set runs all the earlier ones.
Isa fastest_isa() {
#ifdef GRAMIAN_X86_KERNELS
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Isa::baseline;
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  return has_avx512 ? Isa::avx512 : Isa::avx2;
#else
  return Isa::baseline;
#endif
}

}  // namespace

std::vector<Isa> supported_isas() {
  std::vector<Isa> isas;
  for (const Isa isa : {Isa::baseline, Isa::avx2, Isa::avx512}) {
    if (isa <= fastest_isa()) isas.push_back(isa);
  }
  return isas;
}

namespace detail {

Isa choose_isa(Isa requested) {
  if (requested > Isa::automatic && requested <= fastest_isa()) return requested;
  std::string_view wanted = name_of(requested);
  if (requested == Isa::automatic) {
    const char* forced = std::getenv("GRAMIAN_ISA");
    if (!forced || !*forced) return fastest_isa();
    wanted = forced;
  }
  std::string choices;
  for (const Isa isa : supported_isas()) {
    if (name_of(isa) == wanted) return isa;
    choices.append(" ").append(name_of(isa));
  }
  throw std::invalid_argument((requested == Isa::automatic ? "GRAMIAN_ISA asks for '" : "no '") +
                              std::string(wanted) + "' kernels; this CPU can run:" + choices);
}

const Kernels& kernels_for([[maybe_unused]] Isa chosen) {
#ifdef GRAMIAN_X86_KERNELS
  if (chosen == Isa::avx512) return avx512_kernels;
  if (chosen == Isa::avx2) return avx2_kernels;
#endif
  return baseline_kernels;
}

bool has_separate_adders() {
#ifdef GRAMIAN_X86_KERNELS
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

}  // namespace detail
}  // namespace gramian
