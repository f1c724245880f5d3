#include <algorithm>
#include <future>

#include "base/files.h"
#include "opencl/program.h"
#include "opencl/queue.h"
#include "support/catch.h"
#include "support/file_fault.h"
#include "support/temporary_folder.h"
#include "support/test_device.h"

namespace gpuowl {
namespace {

const ProgramSource adder{
    .preamble = "kernel void add(global uint* sum) { *sum += STEP; }", .files = {}, .options = "-DSTEP=3"};

// A kernel that adds to one number on the device.
struct Counter {
  explicit Counter(const Program& program, bool timeKernels = false)
      : queue(contextFor(testDevice()), timeKernels), kernel(program.handle, "add") {
    const u32 zero = 0;
    queue.write(buffer, &zero, sizeof zero);
    setArguments(kernel, buffer);
  }

  u32 after(u32 launches) {
    for (u32 launch = 0; launch < launches; ++launch) queue.launch(kernel, 1, 1);
    u32 sum = 0;
    queue.read(buffer, &sum, sizeof sum);
    return sum;
  }

  Queue queue;
  cl::Kernel kernel;
  cl::Buffer buffer{contextFor(testDevice()), CL_MEM_READ_WRITE, sizeof(u32)};
};

Device imaginaryDevice(u32 index, bool isGpu, bool isIntegrated, u32 computeUnits) {
  Device device;
  device.index = index;
  device.isGpu = isGpu;
  device.isIntegrated = isIntegrated;
  device.hasDouble = true;
  device.computeUnits = computeUnits;
  device.megahertz = 1000;
  return device;
}

bool mentions(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

}  // namespace

TEST_CASE("the default device is the best GPU, and a CPU gets a notice") {
  const std::vector<Device> devices{imaginaryDevice(0, false, true, 256), imaginaryDevice(1, true, true, 96),
                                    imaginaryDevice(2, true, false, 20), imaginaryDevice(3, true, false, 60)};
  CHECK(defaultDevice(devices).index == 3);
  CHECK(defaultDevice(std::span(devices).first(3)).index == 2);
  CHECK(defaultDevice(std::span(devices).first(2)).index == 1);
  CHECK_THROWS_AS(defaultDevice({}), RunError);

  CHECK_FALSE(cpuNotice(devices[1], devices));
  CHECK(mentions(cpuNotice(devices[0], devices).value_or(""), "-device 3"));
  CHECK(mentions(cpuNotice(devices[0], std::span(devices).first(1)).value_or(""), "driver"));
}

TEST_CASE("a cached program runs, and other options make another entry") {
  const TemporaryFolder folder;
  const ProgramCache cache{.folder = folder / "new"};
  CHECK_FALSE(buildProgram(testDevice(), adder, cache).cached);
  const Program again = buildProgram(testDevice(), adder, cache);
  CHECK(again.cached);
  CHECK(Counter(again).after(2) == 6);

  ProgramSource other = adder;
  other.options = "-DSTEP=5";
  CHECK(Counter(buildProgram(testDevice(), other, cache)).after(2) == 10);
  Device updated = testDevice();
  updated.driver += ".1";
  CHECK_FALSE(buildProgram(updated, adder, cache).cached);
}

TEST_CASE("a build error carries the compiler's log") {
  try {
    buildProgram(testDevice(),
                 {.preamble = "kernel void f() { undeclaredName = 1; }", .files = {}, .options = ""});
    FAIL("it compiled");
  } catch (const BuildError& error) {
    CHECK(mentions(error.log, "undeclaredName"));
    CHECK(mentions(error.what(), "undeclaredName"));
    CHECK(!mentions(error.what(), "\n"));
    CHECK(mentions(error.what(), "undeclaredName"));
  }
}

TEST_CASE("a driver's error becomes a message") {
  const auto allocateNothing = [] { return cl::Buffer(contextFor(testDevice()), CL_MEM_READ_WRITE, 0); };
  CHECK_THROWS_WITH(withOpenCl(allocateNothing),
                    "OpenCL error -61 in clCreateBuffer: the device does not allow a buffer this large");
}

TEST_CASE("the cache never gives a damaged entry, and never fails") {
  const TemporaryFolder folder;
  const ProgramCache cache{.folder = folder.path()};
  const std::vector<u8> binary(40, 7);
  cache.store("key", binary);
  CHECK(cache.load("key") == binary);
  CHECK_FALSE(cache.load("other key"));

  const std::filesystem::path entry = listFolder(folder.path()).at(0);
  const std::vector<u8> good = readFile(entry, 1000);
  for (size_t place = 0; place < good.size(); ++place) {
    std::vector<u8> flipped = good;
    flipped[place] ^= 1;
    replaceFile(entry, {flipped});
    CHECK_FALSE(cache.load("key"));
    replaceFile(entry, {Bytes(good).first(place)});
    CHECK_FALSE(cache.load("key"));
  }

  for (u64 operation = 0;; ++operation) {
    const FileFault fault(operation);
    cache.store("key", binary);
    CHECK(cache.load("key").value_or(binary) == binary);
    if (!fault.struck()) break;
  }
  const ProgramCache underAFile{.folder = entry / "folder"};
  underAFile.store("key", binary);
  CHECK_FALSE(underAFile.load("key"));
}

TEST_CASE("the cache drops what was unused for longest") {
  const TemporaryFolder folder;
  const ProgramCache cache{.folder = folder.path(), .capacity = 2500};
  const std::vector<u8> binary(1000);
  cache.store("used", binary);
  cache.store("unused", binary);
  for (const auto& path : listFolder(folder.path()))
    last_write_time(path, last_write_time(path) - std::chrono::hours(1));
  REQUIRE(cache.load("used"));
  cache.store("new", binary);
  CHECK(cache.load("used"));
  CHECK(cache.load("new"));
  CHECK_FALSE(cache.load("unused"));
}

TEST_CASE("the queue runs and counts every launch, and another thread can wait for it") {
  const Program program = buildProgram(testDevice(), adder);
  CHECK(Counter(program).after(3000) == 9000);

  Counter timed(program, true);
  CHECK(timed.after(700) == 2100);
  timed.queue.launch(timed.kernel, 1, 1);
  const cl::Event marked = timed.queue.mark();
  std::async(std::launch::async, [&] { waitFor(marked); }).get();
  CHECK(marked.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() == CL_COMPLETE);
  CHECK(timed.queue.takeKernelTimes().at("add").launches == 701);
  CHECK(timed.queue.takeKernelTimes().empty());
}

TEST_CASE("the queue does not run ahead of a device that is held up") {
  Counter counter(buildProgram(testDevice(), adder));
  cl::UserEvent gate(contextFor(testDevice()));
  const std::vector<cl::Event> waitList{gate};
  counter.queue.commands().enqueueBarrierWithWaitList(&waitList);
  std::atomic<u32> launched = 0;
  auto launcher = std::async(std::launch::async, [&] {
    for (; launched < 100; ++launched) counter.queue.launch(counter.kernel, 1, 1);
  });
  launcher.wait_for(std::chrono::milliseconds(100));
  const u32 whileHeld = launched;
  gate.setStatus(CL_COMPLETE);
  launcher.get();
  CHECK(whileHeld <= 2);
  CHECK(counter.after(0) == 300);
}

}  // namespace gpuowl
