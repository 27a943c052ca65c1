#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <vector>

#include "support/check.hpp"

namespace test {

enum class Fence { before, after };

/// A read-only copy that touches an unreadable page, so a write or a stray read faults.
template <class T>
class Fenced {
 public:
  Fenced(const std::vector<T>& values, Fence fence) {
    const std::size_t page = sysconf(_SC_PAGESIZE), bytes = values.size() * sizeof(T);
    const std::size_t inside = (bytes + page - 1) / page * page;
    length_ = inside + 2 * page;
    mapping_ = mmap(nullptr, length_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mapping_ != MAP_FAILED);
    char* start = static_cast<char*>(mapping_) + page;
    data_ = reinterpret_cast<T*>(fence == Fence::before ? start : start + inside - bytes);
    CHECK(mprotect(start, inside, PROT_READ | PROT_WRITE) == 0);
    std::memcpy(data_, values.data(), bytes);
    CHECK(mprotect(start, inside, PROT_READ) == 0);
  }
  ~Fenced() { munmap(mapping_, length_); }
  Fenced(const Fenced&) = delete;

  const T* data() const { return data_; }

 private:
  void* mapping_;
  std::size_t length_;
  T* data_;
};

}  // namespace test
