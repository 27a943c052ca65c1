#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>

#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace gramian::detail {

/// A vector whose first few values need no allocation. A small fit has dozens of lists with an
/// entry for each column, and would otherwise spend longer in malloc than in arithmetic.
///
/// Unlike std::vector's, its values may change address when it is moved.
template <class T>
  requires std::is_trivially_copyable_v<T>
class SmallVector {
 public:
  using value_type = T;

  SmallVector() {}
  explicit SmallVector(std::size_t count, T value = {}) { resize(count, value); }
  SmallVector(std::initializer_list<T> values) { append(values); }
  SmallVector(const SmallVector& other) { append(other); }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(SmallVector other) noexcept {
    release();
    take(other);
    return *this;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* data() const { return data_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](std::size_t i) { return assert(i < size_), data_[i]; }
  const T& operator[](std::size_t i) const { return assert(i < size_), data_[i]; }
  T& back() { return (*this)[size_ - 1]; }
  const T& back() const { return (*this)[size_ - 1]; }

  void clear() { size_ = 0; }

  void push_back(T value) {
    reserve(size_ + 1);
    data_[size_++] = value;
  }

  /// `values` must not be part of this.
  void append(std::span<const T> values) {
    reserve(size_ + values.size());
    for (const T& value : values) data_[size_++] = value;
  }

  void resize(std::size_t count, T value = {}) {
    reserve(count);
    for (std::size_t i = size_; i < count; ++i) data_[i] = value;
    size_ = count;
  }

  void reserve(std::size_t count) {
    if (count > capacity_) [[unlikely]] {
      grow(std::max(count, 2 * capacity_));
    }
  }

  bool operator==(const SmallVector& other) const { return std::ranges::equal(*this, other); }

 private:
  static constexpr std::size_t inline_count = 16;

  T* own() { return reinterpret_cast<T*>(own_); }

  __attribute__((noinline)) void grow(std::size_t capacity) {
    T* grown = std::allocator<T>().allocate(capacity);
    std::copy_n(data_, size_, grown);
    release();
    data_ = grown;
    capacity_ = capacity;
  }

  void release() {
    if (data_ != own()) std::allocator<T>().deallocate(data_, capacity_);
  }

  void take(SmallVector& other) {
    const bool is_inline = other.data_ == other.own();
    for (std::size_t i = 0; is_inline && i < other.size_; ++i) own()[i] = other.data_[i];
    data_ = is_inline ? own() : std::exchange(other.data_, other.own());
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, inline_count);
  }

  T* data_ = own();
  std::size_t size_ = 0, capacity_ = inline_count;
  alignas(T) std::byte own_[inline_count * sizeof(T)];
};

/// Lists of varying length, end to end.
template <class T>
class Lists {
 public:
  std::ptrdiff_t size() const { return std::ssize(starts_) - 1; }

  std::span<const T> operator[](std::size_t i) const {
    return {values_.data() + starts_[i], values_.data() + starts_[i + 1]};
  }

  void push_back(std::span<const T> list) {
    values_.append(list);
    starts_.push_back(values_.size());
  }

  bool operator==(const Lists&) const = default;

 private:
  SmallVector<T> values_;
  SmallVector<std::size_t> starts_{0};
};

}  // namespace gramian::detail
