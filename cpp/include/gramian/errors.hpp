// What the library throws, besides std::bad_alloc, and std::invalid_argument for a call that is
// wrong whatever the data.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace gramian {

/// The data cannot be used as given. The message names the column, and the row counted from 0.
class DataError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A row that would be used has an infinite value.
class InfiniteValueError : public DataError {
 public:
  InfiniteValueError(const std::string& message, int input_index, std::int64_t row_number)
      : DataError(message), input(input_index), row(row_number) {}

  int input;
  std::int64_t row;
};

/// Method::cholesky cannot promise ten digits on this data. The other methods can be used.
/// Or else the iteration for fixed effects did not converge.
class AccuracyError : public DataError {
 public:
  using DataError::DataError;
};

/// A pass over a fit's own rows found values other than those that were fitted.
class StaleDataError : public DataError {
 public:
  StaleDataError()
      : DataError(
            "the data has changed since it was fitted; fit it again, or fit a copy that will not "
            "change") {}
};

}  // namespace gramian
