// Each failure ends a process, so each runs as a hidden case in a process of its own.
#include "base/fatal.h"

#include <gmp.h>

#include <thread>

#include "base/files.h"
#include "base/log.h"
#include "support/catch.h"
#include "support/program.h"

namespace gpuowl {
namespace {

constexpr size_t tooMuch = size_t{1} << 60;

void onAnotherThread(void (*fail)()) {
  reportFatalErrors();
  const Log log = Log::toScreenAnd("log");
  std::thread(fail).join();
}

TEST_CASE("GMP allocates", "[.child]") {
  onAnotherThread([] {
    void* (*allocate)(size_t) = nullptr;
    mp_get_memory_functions(&allocate, nullptr, nullptr);
    allocate(tooMuch);
  });
}

TEST_CASE("GMP reallocates", "[.child]") {
  onAnotherThread([] {
    void* (*reallocate)(void*, size_t, size_t) = nullptr;
    mp_get_memory_functions(nullptr, &reallocate, nullptr);
    reallocate(nullptr, 0, tooMuch);
  });
}

TEST_CASE("a vector grows", "[.child]") {
  onAnotherThread([] { std::vector<u8>().reserve(tooMuch); });
}

TEST_CASE("Running out of memory on any thread is a logged error") {
  const TemporaryFolder folder;
  const std::string name = GENERATE("GMP allocates", "GMP reallocates", "a vector grows");
  const ProgramResult result = startTestCase(folder.path(), name).wait();
  CAPTURE(name, result.output);
  CHECK(result.exitCode == 1);
  CHECK(result.output.ends_with(" out of memory\n"));
  CHECK(readTextFile(folder / "log", 100).ends_with(" out of memory\n"));
}

}  // namespace
}  // namespace gpuowl
