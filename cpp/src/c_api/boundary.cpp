#include "c_api/boundary.hpp"

#include <algorithm>
#include <new>
#include <string_view>

#include "gramian/errors.hpp"

namespace gramian::detail {
namespace {

// Not a string: reporting must not allocate, and a thread's destructors would stop dlclose.
thread_local char message[512];

gramian_status fail(gramian_status status, std::string_view why) noexcept {
  std::size_t length = std::min(why.size(), sizeof message - 1);
  const auto continues_a_character = [](char byte) { return (byte & 0xc0) == 0x80; };
  while (length > 0 && length < why.size() && continues_a_character(why[length])) --length;
  message[why.copy(message, length)] = '\0';
  return status;
}

}  // namespace

gramian_status status_of_current_exception() noexcept {
  try {
    throw;
  } catch (const AccuracyError& error) {
    return fail(GRAMIAN_INACCURATE, error.what());
  } catch (const StaleDataError& error) {
    return fail(GRAMIAN_STALE_DATA, error.what());
  } catch (const DataError& error) {
    return fail(GRAMIAN_BAD_DATA, error.what());
  } catch (const std::invalid_argument& error) {
    return fail(GRAMIAN_INVALID_ARGUMENT, error.what());
  } catch (const std::bad_alloc&) {
    return fail(GRAMIAN_OUT_OF_MEMORY, "out of memory");
  } catch (const Interruption&) {
    return fail(GRAMIAN_INTERRUPTED, "stopped at the caller's request");
  } catch (const std::exception& error) {
    return fail(GRAMIAN_INTERNAL_ERROR, error.what());
  } catch (...) {
    return fail(GRAMIAN_INTERNAL_ERROR, "an exception of unknown type");
  }
}

}  // namespace gramian::detail

const char* gramian_error_message(void) { return gramian::detail::message; }
