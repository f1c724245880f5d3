#include "base/fatal.h"

#include <gmp.h>

#include <cstdlib>
#include <exception>
#include <mutex>

#include "base/log.h"

namespace gpuowl {

namespace {

// Given back for the report to use.
void* spareMemory = nullptr;

[[noreturn]] void endWith(const char* message) noexcept {
  // Other threads that fail meanwhile wait here for the end.
  static std::mutex first;
  first.lock();
  std::free(spareMemory);
  try {
    Log::lastWords(message);
  } catch (...) {
    // The exit code is all that is left.
  }
  std::_Exit(1);
}

void* allocated(void* block) {
  if (block == nullptr) endWith("out of memory");
  return block;
}

[[noreturn]] void reportUncaught() {
  if (!std::current_exception()) std::abort();
  try {
    throw;
  } catch (const std::bad_alloc&) {
    endWith("out of memory");
  } catch (const std::exception& error) {
    endWith(error.what());
  } catch (...) {
    endWith("an unknown error");
  }
}

}  // namespace

void reportFatalErrors() {
  spareMemory = std::malloc(1 << 20);
  mp_set_memory_functions(
      [](size_t size) { return allocated(std::malloc(size)); },
      [](void* block, size_t, size_t size) { return allocated(std::realloc(block, size)); }, nullptr);
  std::set_terminate(reportUncaught);
}

}  // namespace gpuowl
