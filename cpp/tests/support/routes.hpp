#pragma once

#include <cstdlib>

#include "gramian/options.hpp"
#include "support/check.hpp"

namespace test {

/// Runs `body` with each set of kernels as the default.
inline void on_each_isa(const std::function<void()>& body) {
  for (const gramian::Isa isa : gramian::supported_isas()) {
    const Context context(name_of(isa));
    setenv("GRAMIAN_ISA", std::string(name_of(isa)).c_str(), 1);
    body();
  }
  unsetenv("GRAMIAN_ISA");
}

/// Runs `body` for each way to reduce rows, on each set of kernels.
inline void on_each_route(const std::function<void(const gramian::Options&)>& body) {
  using gramian::Method;
  on_each_isa([&] {
    for (const Method method : {Method::cholesky, Method::qr, Method::precise}) {
      const Context context(name_of(method));
      body({method});
    }
  });
}

}  // namespace test
