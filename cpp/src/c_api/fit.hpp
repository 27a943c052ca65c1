#pragma once

#include "c_api/data.hpp"
#include "gramian/fit.hpp"

struct gramian_fit {
  gramian_fit(gramian::Fit fitted, const gramian::Execution& fitted_with)
      : fit(std::move(fitted)), execution{fitted_with.threads, fitted_with.isa} {}

  const gramian::Design& design() const;
  std::int64_t coefficients() const { return std::ssize(fit.structure().columns); }

  gramian::Fit fit;
  gramian::Execution execution;  ///< For calls that give none. It has no poll to outlive.
};
