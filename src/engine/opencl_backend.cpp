#include "engine/opencl_backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "base/errors.h"
#include "engine/gmp_engine.h"
#include "engine/lengths.h"
#include "engine/probe.h"

namespace gpuowl {

namespace {

constexpr u32 kibibyte = 1024;
// The first with the memory model and the independent threads that cl/vendor.cl relies on.
constexpr u32 voltaCapability = 70;

// From the table of compute capabilities in NVIDIA's CUDA programming guide. Its OpenCL states 48 KB
// for all of them, yet runs a kernel whose arrays take all but 1 KB of this.
u32 nvidiaLocalPerUnit(u32 capability) {
  switch (capability) {
    case 70:
    case 72:
      return 96 * kibibyte;
    case 80:
    case 87:
      return 164 * kibibyte;
    case 90:
    case 100:
      return 228 * kibibyte;
    default:
      return (capability >= 86 ? 100 : 64) * kibibyte;
  }
}

// The data, the carries at their most, one register and the tables.
u64 deviceBytes(u32 length) { return u64{length} * 15; }

}  // namespace

OpenClBackend::OpenClBackend(Device device, BackendOptions options, Log log)
    : device_(std::move(device)),
      options_(std::move(options)),
      log_(std::move(log)),
      tuning_(loadTuning(device_)) {}

KernelTarget OpenClBackend::target(bool legacy) const {
  const bool ptx = !legacy && !probeFailed_ && device_.computeCapability >= voltaCapability;
  return {device_.computeUnits, ptx ? device_.computeCapability : 0, options_.compilerOptions};
}

Limits OpenClBackend::limits(bool legacy) const {
  Limits result;
  result.computeUnits = device_.computeUnits;
  result.largestGroup = std::min(device_.largestGroup, 1024U);
  result.localPerGroup = static_cast<u32>(std::min<u64>(device_.localMemory, u64{256} * kibibyte));
  result.localPerUnit =
      device_.isNvidia ? nvidiaLocalPerUnit(device_.computeCapability) : result.localPerGroup;
  result.launches = legacy || !device_.isGpu ? Launches::separate : Launches::fused;
  if (target(legacy).ptx != 0) {
    // Only here can the registers be limited, and so the number of groups that run at once be known.
    result.launches = Launches::resident;
    result.localPerGroup = result.localPerUnit - kibibyte;
  } else if (device_.isGpu) {
    result.largestGroup = std::min(result.largestGroup, 256U);
  }
  if (options_.compilerOptions.find("LOW_LDS") != std::string::npos) {
    result.localPerGroup = std::min(result.localPerGroup, 32 * kibibyte);
  }
  return result;
}

Plan OpenClBackend::plan(u32 exponent, EngineChoice choice) const {
  requireUsable(exponent, choice.length);
  if (choice.type == NumberType::integer) throw InputError("there is no integer transform");
  if (!device_.hasDouble) {
    throw InputError(fmt::format("{} has no double precision (FP64), which the FFT needs", device_.name));
  }
  const u32 length = choice.length != 0 ? choice.length : shortestLengthFor(exponent);
  if (deviceBytes(length) > device_.globalMemory || u64{length} * 9 > device_.largestAllocation) {
    throw InputError(fmt::format("FFT {} needs {} MB of device memory, more than {} offers",
                                 formatLength(length), deviceBytes(length) >> 20, device_.name));
  }
  const Limits allowed = limits(choice.legacy);
  if (auto tuned = tuning_.find(length); tuned != tuning_.end() && allowed.allow(tuned->second.plan)) {
    // A longer length with kinder factors can be the faster one.
    for (auto longer = tuned; choice.length == 0 && longer != tuning_.end() && longer->first <= length * 1.25;
         ++longer) {
      if (longer->second.microseconds < tuned->second.microseconds && allowed.allow(longer->second.plan))
        tuned = longer;
    }
    return tuned->second.plan;
  }
  const std::vector<Plan> plans = candidatePlans(length, allowed, 1);
  if (plans.empty()) {
    throw InputError(fmt::format("FFT {} does not fit the local memory and group size of {}",
                                 formatLength(length), device_.name));
  }
  return plans.front();
}

std::unique_ptr<Engine> OpenClBackend::createFor(const Plan& plan, u32 exponent, bool legacy) const {
  FftDiagnostics diagnostics;
  if (options_.timeKernels) {
    diagnostics.onKernelTimes = [log = log_](const std::vector<FftDiagnostics::KernelShare>& shares) {
      for (const auto& share : shares) {
        log.write(fmt::format("kernel {}: {:.1f} us a launch, {} launches", share.name,
                              share.seconds * 1e6 / static_cast<double>(share.launches), share.launches));
      }
    };
  }
  // Such as -cl-nv-verbose, which prints registers and spills.
  if (options_.compilerOptions.find("verbose") != std::string::npos) {
    diagnostics.onCompilerLog = [log = log_](const std::string& text) {
      std::istringstream lines(text);
      for (std::string line; std::getline(lines, line);) log.write(line);
    };
  }
  return makeFftEngine(device_, plan, exponent, target(legacy), std::move(diagnostics));
}

std::unique_ptr<Engine> OpenClBackend::create(u32 exponent, EngineChoice choice) {
  if (runsOnGmp(exponent, choice.length)) {
    requireUsable(exponent, 0);
    return makeGmpEngine(exponent);
  }
  const Plan first = plan(exponent, choice);
  if (target(choice.legacy).ptx == 0) return createFor(first, exponent, choice.legacy);
  std::string cause = "a wrong residue";
  try {
    std::unique_ptr<Engine> engine = createFor(first, exponent, choice.legacy);
    if (passesProbe(*engine)) return engine;
  } catch (const RunError& error) {
    cause = error.what();
  }
  probeFailed_ = true;
  log_.write(fmt::format("keeping to the limits that {} states, since going past them gave: {}", device_.name,
                         cause));
  return createFor(plan(exponent, choice), exponent, choice.legacy);
}

std::optional<u32> OpenClBackend::longerLength(u32 exponent, Transform transform) const {
  const u32 length = transform.length;
  const std::span<const u32> lengths = fftLengths();
  const auto next = std::ranges::upper_bound(lengths, length);
  if (length == 0 || next == lengths.end() || exponent < smallestExponent(*next)) return std::nullopt;
  return *next;
}

}  // namespace gpuowl
