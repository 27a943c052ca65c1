#include "c_api/options.hpp"

#include "c_api/boundary.hpp"

namespace gramian::detail {

static_assert(GRAMIAN_CHOLESKY == int(Method::cholesky) && GRAMIAN_QR == int(Method::qr) &&
              GRAMIAN_PRECISE == int(Method::precise));
static_assert(GRAMIAN_ISA_BASELINE == int(Isa::baseline) && GRAMIAN_ISA_AVX2 == int(Isa::avx2) &&
              GRAMIAN_ISA_AVX512 == int(Isa::avx512));

Execution execution_of(const gramian_execution* given, const Execution& otherwise) {
  if (!given) return otherwise;
  Execution execution{given->threads, enumerator(given->isa, Isa::avx512, "instruction set")};
  if (given->should_stop) {
    execution.poll = [should_stop = given->should_stop, context = given->context] {
      if (should_stop(context)) throw Interruption{};
    };
  }
  return execution;
}

Options options_of(const gramian_options* given) {
  if (!given) return {};
  return {enumerator(given->method, Method::precise, "method"),
          given->refuse_missing ? Missing::raise : Missing::drop, execution_of(&given->execution)};
}

}  // namespace gramian::detail
