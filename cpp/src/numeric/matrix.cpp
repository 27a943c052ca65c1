#include "numeric/matrix.hpp"

#include <sys/mman.h>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#endif

namespace gramian::detail {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

// From here on, one huge page is cleared faster than its small pages are faulted in.
bool wants_huge_pages(std::size_t bytes) { return bytes >= huge_page / 4; }

/// So that AddressSanitizer still sees an overrun.
void forbid([[maybe_unused]] void* slack, [[maybe_unused]] std::size_t bytes) {
#ifdef ASAN_POISON_MEMORY_REGION
  ASAN_POISON_MEMORY_REGION(slack, bytes);
#endif
}

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  if (!wants_huge_pages(bytes)) {
    // Aligned by hand, since glibc's aligned allocation bypasses its thread's cache. The byte
    // before the block says how far it was moved.
    auto* memory = static_cast<unsigned char*>(::operator new(bytes + cache_line));
    const auto gap = cache_line - reinterpret_cast<std::uintptr_t>(memory) % cache_line;
    memory[gap - 1] = static_cast<unsigned char>(gap);
    forbid(memory + gap + bytes, cache_line - gap);
    return memory + gap;
  }
  const std::size_t whole_pages = (bytes + huge_page - 1) / huge_page * huge_page;
  void* memory = ::operator new(whole_pages, std::align_val_t{huge_page});
#ifdef MADV_HUGEPAGE
  madvise(memory, whole_pages, MADV_HUGEPAGE);
#endif
  return memory;
}

void free_aligned(void* memory, std::size_t bytes) noexcept {
  if (wants_huge_pages(bytes)) return ::operator delete(memory, std::align_val_t{huge_page});
  auto* block = static_cast<unsigned char*>(memory);
  ::operator delete(block - block[-1]);
}

}  // namespace gramian::detail
