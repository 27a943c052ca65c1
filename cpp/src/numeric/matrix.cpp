#include "numeric/matrix.hpp"

#include <sys/mman.h>

namespace gramian::detail {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

// From here on, one huge page is cleared faster than its small pages are faulted in.
bool wants_huge_pages(std::size_t bytes) { return bytes >= huge_page / 4; }

std::align_val_t alignment_for(std::size_t bytes) {
  return std::align_val_t{wants_huge_pages(bytes) ? huge_page : cache_line};
}

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  if (!wants_huge_pages(bytes)) return ::operator new(bytes, alignment_for(bytes));
  const std::size_t whole_pages = (bytes + huge_page - 1) / huge_page * huge_page;
  void* memory = ::operator new(whole_pages, alignment_for(bytes));
#ifdef MADV_HUGEPAGE
  madvise(memory, whole_pages, MADV_HUGEPAGE);
#endif
  return memory;
}

void free_aligned(void* memory, std::size_t bytes) noexcept {
  ::operator delete(memory, alignment_for(bytes));
}

}  // namespace gramian::detail
