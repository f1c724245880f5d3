#include "measure/ceilings.h"

#include <fmt/core.h>

#include "engine/timing.h"
#include "opencl/program.h"

namespace gpuowl {

namespace {

constexpr u32 ceilingThreads = 128;
// As in cl/ceilings.cl.
constexpr u32 chains = 16;
constexpr u32 bytesPerGroup = ceilingThreads * 4 * 16;

template <typename... Arguments>
double secondsPerLaunch(const Device& device, const char* name, u64 groups, u64 bytes,
                        Arguments... arguments) {
  return withOpenCl([&] {
    const ProgramSource source{fmt::format("#define PTX 0\n#define THREADS {}\n", ceilingThreads),
                               {"cl/device/vendor.cl", "cl/ceilings.cl"},
                               ""};
    cl::Kernel kernel(buildProgram(device, source).handle, name);
    const cl::Context context = contextFor(device);
    const cl::CommandQueue queue(context);
    const cl::Buffer buffer(context, CL_MEM_READ_WRITE, bytes);
    queue.enqueueFillBuffer(buffer, 1.0, 0, bytes);
    setArguments(kernel, buffer, arguments...);
    const auto launch = [&](u32 count) {
      for (; count != 0; --count)
        queue.enqueueNDRangeKernel(kernel, cl::NullRange, groups * ceilingThreads, ceilingThreads);
      queue.finish();
    };
    return timeRepetitions(launch, 0.04).microseconds * 1e-6;
  });
}

template <typename Number>
double multiplyAddRate(const Device& device, const char* name, Number factor) {
  constexpr u32 rounds = 4096;
  const u64 groups = u64{device.computeUnits} * 32;
  return static_cast<double>(groups * ceilingThreads * chains * rounds) /
         secondsPerLaunch(device, name, groups, sizeof(double), factor, rounds);
}

}  // namespace

OperationRates measureOperationRates(const Device& device) {
  return {device.hasDouble ? multiplyAddRate(device, "multiplyAddDoubles", -0.5) : 0,
          multiplyAddRate(device, "multiplyAddIntegers", u32{0x9e3779b9})};
}

double measurePassTime(const Device& device, u64 bytes) {
  const u64 groups = divideUp(bytes, bytesPerGroup);
  return secondsPerLaunch(device, "passInPlace", groups, groups * bytesPerGroup);
}

}  // namespace gpuowl
