#include "work/station.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "engine/lengths.h"
#include "selftest/pass_mark.h"
#include "work/work_kind.h"

namespace gpuowl {

Station::Station(Device device, std::optional<std::string> notice, BackendOptions options, bool legacy,
                 Kinds kinds, Log log)
    : device_(std::move(device)),
      notice_(std::move(notice)),
      options_(std::move(options)),
      legacy_(legacy),
      kinds_(kinds),
      log_(std::move(log)) {}

const Device& Station::device() {
  const std::scoped_lock lock(openMutex_);
  if (!std::exchange(announced_, true)) {
    log_.write(fmt::format("device {}: {}", device_.index, device_.description()));
    if (notice_) log_.write(*notice_);
  }
  return device_;
}

OpenClBackend& Station::backend() {
  const Device& opened = device();
  const std::scoped_lock lock(openMutex_);
  if (!backend_) backend_ = std::make_unique<OpenClBackend>(opened, options_, log_);
  return *backend_;
}

Backend& Station::backendFor(u32 exponent, EngineChoice choice) {
  return runsOnGmp(exponent, choice.length) ? static_cast<Backend&>(exact_) : backend();
}

SelfTestVerdict Station::selfTest(bool quick, std::optional<NumberType> type,
                                  const std::function<bool()>& stopRequested) {
  return selfTestOf(typesFor(primeAtMost(2 * smallestFftExponent), {.legacy = legacy_, .type = type}), quick,
                    stopRequested);
}

std::vector<NumberType> Station::typesFor(u32 exponent, EngineChoice choice) {
  std::vector<NumberType> types;
  for (const Plan& plan : backend().plans(exponent, choice)) types.push_back(plan.transform.type);
  return types;
}

SelfTestVerdict Station::selfTestOf(const std::vector<NumberType>& types, bool quick,
                                    const std::function<bool()>& stopRequested) {
  std::vector<ExtraCheck> checks;
  for (const WorkKind* const kind : kinds_) {
    const auto check = [=, this] { return kind->selfTest(device(), options_.compilerOptions, quick, log_); };
    if (!kind->selfTestName().empty()) checks.push_back({kind->selfTestName(), check});
  }
  const SelfTestSettings settings{.quick = quick,
                                  .legacy = legacy_,
                                  .types = types,
                                  .deviceMemory = device_.globalMemory,
                                  .extraChecks = checks,
                                  .stopRequested = stopRequested};
  const SelfTestVerdict verdict = runSelfTest(backend(), settings, log_);
  // A failure takes back the passes of every number type.
  for (const NumberType type : numberTypes) {
    const bool passed = verdict == SelfTestVerdict::passed && std::ranges::count(types, type) != 0;
    if (passed || verdict == SelfTestVerdict::failed) PassMark(passKey(type)).record(passed);
  }
  return verdict;
}

bool Station::requireSelfTest(u32 exponent, EngineChoice choice, const std::function<bool()>& stopRequested) {
  if (runsOnGmp(exponent, choice.length)) return true;
  // Work that the device cannot do is refused for its own reason, and at once.
  std::vector<NumberType> types = typesFor(exponent, choice);
  // A CPU is not raced, and is slow to compile the others.
  if (!device_.isGpu) types.resize(1);
  const std::scoped_lock lock(selfTestMutex_);
  std::erase_if(types,
                [&](NumberType type) { return passed_.contains(type) || PassMark(passKey(type)).isSet(); });
  if (verdict_ != SelfTestVerdict::failed) {
    if (types.empty()) return true;
    log_.write("this device and driver have not passed the self-test: running the quick one first");
    verdict_ = selfTestOf(types, true, stopRequested);
    if (verdict_ == SelfTestVerdict::passed) passed_.insert(types.begin(), types.end());
  }
  if (verdict_ == SelfTestVerdict::failed) {
    throw RunError("the device failed the self-test, so it gets no first-time test");
  }
  return verdict_ == SelfTestVerdict::passed;
}

// A pass vouches only for the kernels that were built then.
std::string Station::passKey(NumberType type) const {
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", device_.name, device_.driver, device_.uid, device_.pci,
                     options_.compilerOptions, legacy_, nameOf(type));
}

}  // namespace gpuowl
