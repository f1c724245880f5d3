#include "work/station.h"

#include <fmt/core.h>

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

SelfTestVerdict Station::selfTest(bool quick, const std::function<bool()>& stopRequested) {
  std::vector<ExtraCheck> checks;
  for (const WorkKind* const kind : kinds_) {
    const auto check = [=, this] { return kind->selfTest(device(), options_.compilerOptions, quick, log_); };
    if (!kind->selfTestName().empty()) checks.push_back({kind->selfTestName(), check});
  }
  const SelfTestSettings settings{.quick = quick,
                                  .legacy = legacy_,
                                  .deviceMemory = device_.globalMemory,
                                  .extraChecks = checks,
                                  .stopRequested = stopRequested};
  const SelfTestVerdict verdict = runSelfTest(backend(), settings, log_);
  if (verdict != SelfTestVerdict::stopped) PassMark(passKey()).record(verdict == SelfTestVerdict::passed);
  return verdict;
}

bool Station::requireSelfTest(u32 exponent, EngineChoice choice, const std::function<bool()>& stopRequested) {
  if (runsOnGmp(exponent, choice.length)) return true;
  // Work that the device cannot do is refused for its own reason, and at once.
  backend().plan(exponent, choice);
  const std::scoped_lock lock(selfTestMutex_);
  if (!verdict_ && PassMark(passKey()).isSet()) verdict_ = SelfTestVerdict::passed;
  if (!verdict_ || verdict_ == SelfTestVerdict::stopped) {
    log_.write("this device and driver have not passed the self-test: running the quick one first");
    verdict_ = selfTest(true, stopRequested);
  }
  if (verdict_ == SelfTestVerdict::failed) {
    throw RunError("the device failed the self-test, so it gets no first-time test");
  }
  return verdict_ == SelfTestVerdict::passed;
}

// A pass vouches only for the kernels that were built then.
std::string Station::passKey() const {
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}", device_.name, device_.driver, device_.uid, device_.pci,
                     options_.compilerOptions, legacy_);
}

}  // namespace gpuowl
