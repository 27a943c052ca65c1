#pragma once

#include <array>
#include <optional>
#include <vector>

#include "gramian/data.hpp"
#include "gramian/design.hpp"
#include "gramian/gramian.h"
#include "pack/packer.hpp"

/// As a design, its inputs are the predictors and then the roles that are set.
struct gramian_data {
  std::int64_t rows;
  std::vector<gramian::Input> inputs = {};
  std::vector<gramian::Column> predictors = {};
  std::array<std::optional<gramian::Column>, GRAMIAN_OFFSET + 1> roles = {};

  gramian::Design design(bool intercept) const;

  /// The columns, for a design that came from this or other data. Throws std::invalid_argument
  /// unless those that will be read match it.
  gramian::Table table(const gramian::Design& design, gramian::detail::Reading reading) const;
};
