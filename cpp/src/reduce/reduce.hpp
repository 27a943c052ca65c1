#pragma once

#include <memory>

#include "pack/job.hpp"
#include "reduce/moments.hpp"

namespace gramian::detail {

/// Whether to sample the values' digits, which a source that can be read again may leave for later.
enum class Sampling { none, digits };

struct ReduceJob {
  static constexpr std::string_view name = "reduce";
  std::shared_ptr<const Layout> layout;
  Method method;
  Missing missing;
  Sampling sampling;

  auto fields() { return std::tie(layout, method, missing, sampling); }
  std::shared_ptr<Moments> sum(Team& team, const Source& source) const;
  void merge(std::shared_ptr<Moments>& total, std::shared_ptr<Moments> later) const {
    total->merge(std::move(*later));
  }
};

/// Reads the source once. Method::automatic is `precise` for few rows and otherwise `cholesky`.
std::shared_ptr<Moments> reduce(Team& team, const Source& source,
                                const std::shared_ptr<const Layout>& layout, Method method,
                                Missing missing, Sampling sampling);

}  // namespace gramian::detail
