// Where C calls come in: arguments are checked, and exceptions become statuses.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "gramian/gramian.h"

namespace gramian::detail {

/// Thrown when the caller's `should_stop` says so.
struct Interruption {};

/// Keeps the message of the exception that is being handled.
gramian_status status_of_current_exception() noexcept;

template <class Work>
gramian_status guarded(Work work) noexcept {
  try {
    work();
    return GRAMIAN_OK;
  } catch (...) {
    return status_of_current_exception();
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (!pointer) throw std::invalid_argument(std::string("'") + name + "' is NULL");
  return *pointer;
}

/// Sets `*handle` to a new make(), or to null if that fails.
template <class Handle, class Make>
gramian_status create(Handle** handle, const char* name, Make make) noexcept {
  return guarded([&] {
    required(handle, name) = nullptr;
    *handle = new Handle(make());
  });
}

/// The C enumerators have the values of the C++ ones.
template <class Enum>
Enum enumerator(int value, Enum last, const char* name) {
  if (value < 0 || value > static_cast<int>(last)) {
    throw std::invalid_argument(std::string("there is no ") + name + " " + std::to_string(value));
  }
  return static_cast<Enum>(value);
}

/// The first `needed` of an array's `length` elements; none if it is null.
template <class T>
std::span<T> output(T* array, std::int64_t length, std::int64_t needed) {
  if (!array) return {};
  if (length < needed) {
    throw std::invalid_argument("an output has room for " + std::to_string(length) +
                                " values, and needs it for " + std::to_string(needed));
  }
  return {array, static_cast<std::size_t>(needed)};
}

template <class T>
void copy_out(const std::vector<T>& values, T* array, std::int64_t length) {
  const std::span<T> to = output(array, length, std::ssize(values));
  std::copy_n(values.begin(), to.size(), to.begin());
}

}  // namespace gramian::detail
