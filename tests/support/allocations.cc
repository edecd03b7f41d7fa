// Replaces operator new with one that counts its calls.
#include <cstdlib>
#include <new>

#include "tests/support/support.h"

namespace {
thread_local long allocations = 0;
}  // namespace

long hannan::GetAllocationCount() { return allocations; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(std::size_t size, std::align_val_t alignment) {
  ++allocations;
  void* memory = nullptr;
  if (posix_memalign(&memory, static_cast<std::size_t>(alignment), size) != 0) {
    throw std::bad_alloc();
  }
  return memory;
}
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }

// The sanitizers define matching versions of these operators.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
void* operator new(std::size_t size) { return operator new(size, std::align_val_t{16}); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
#endif
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
