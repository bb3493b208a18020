#include <dlfcn.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "tests/faults/faults.hpp"
#include "tests/faults/wrap.hpp"

namespace spectrad::test {
namespace {

// The hooks below take no argument that could carry these.
std::atomic<long> news_left{-1};
std::atomic<long> resources_left{-1};

bool runs_out(std::atomic<long>& left) {
  if (left-- != 0) return false;
  std::puts("an allocation fails");
  std::fflush(stdout);
  errno = ENOMEM;
  return true;
}

}  // namespace

void begin_counting_allocations() {
  news_left = fault_named("new").value_or(-1);
  resources_left = fault_named("resource").value_or(-1);
}

bool resource_fails() {
  return runs_out(resources_left);
}

}  // namespace spectrad::test

using spectrad::test::resource_fails;

SPECTRAD_WRAP(int, posix_memalign, void** memory, std::size_t alignment, std::size_t bytes) {
  return resource_fails() ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
}

SPECTRAD_WRAP(void*, mmap, void* at, std::size_t bytes, int access, int flags, int fd,
              off_t offset) {
  return fd >= 0 && resource_fails() ? MAP_FAILED
                                     : __real_mmap(at, bytes, access, flags, fd, offset);
}

SPECTRAD_WRAP(int, memfd_create, const char* name, unsigned flags) {
  return resource_fails() ? -1 : __real_memfd_create(name, flags);
}

SPECTRAD_WRAP(int, eventfd, unsigned count, int flags) {
  return resource_fails() ? -1 : __real_eventfd(count, flags);
}

// A sanitizer has its own of these two.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*run)(void*), void* argument) noexcept {
  auto* const real =
      reinterpret_cast<decltype(pthread_create)*>(::dlsym(RTLD_NEXT, "pthread_create"));
  return resource_fails() ? EAGAIN : real(thread, attributes, run, argument);
}

void* operator new(std::size_t bytes) {
  void* const memory =
      spectrad::test::runs_out(spectrad::test::news_left) ? nullptr : std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept {
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}
#endif
