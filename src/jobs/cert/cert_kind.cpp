#include "jobs/cert/cert_kind.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "run/gerbicz.h"
#include "run/test_task.h"
#include "work/text.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

fs::path startFile(const TaskSite& site, u32 exponent) {
  return site.folder.workFolder() / fmt::format("M{}.cert", exponent);
}

bool hasStartFile(const fs::path& file) {
  std::error_code ignored;
  return fs::status(file, ignored).type() != fs::file_type::not_found;
}

Residue readStart(const fs::path& file, u32 exponent) {
  if (!hasStartFile(file)) throw InputError(fmt::format("the Cert job needs '{}'", file.string()));
  const std::vector<u8> bytes = readFile(file, Residue::byteCount(exponent));
  Residue start = Residue::fromBytes(exponent, bytes);
  if (start.bytes() != bytes || start.value() == 0) {
    throw InputError(fmt::format("'{}' does not hold a non-zero residue modulo 2^{}-1, of {} bytes",
                                 file.string(), exponent, Residue::byteCount(exponent)));
  }
  return start;
}

class CertLoop : public GerbiczLoop {
 public:
  using GerbiczLoop::GerbiczLoop;

 private:
  std::string_view progressTag(bool failed) const override { return failed ? "" : "CERT"; }
};

class CertTask : public TestTask {
 public:
  using TestTask::TestTask;

  // A line does not name its start: that is whatever the file holds now.
  bool answers(const Assignment& line) const override {
    return hasStartFile(file()) ? fileIsOwn() : line.id == finishedRecord().id;
  }

 private:
  fs::path file() const { return startFile(site(), identity().exponent); }

  bool fileIsOwn() const {
    try {
      return beganAt(finishedRecord(), readStart(file(), identity().exponent));
    } catch (const InputError&) {
      return false;
    }
  }

  bool compute(const LoopParts& parts) override { return CertLoop(parts).run(); }

  TestAnswer answer(const Checkpoint& finished) override {
    Sha3Digest digest = sha3Of({finished.current.residue->bytes()});
    std::ranges::reverse(digest);
    const Json keys = {{"sha3-hash", hexOf(digest)}, {"squarings", identity().total}};
    return {keys.dump(), " Cert, SHA3 " + hexOf(digest), finished.current.residue->res64(), false};
  }

  void removeOwnFiles(std::span<const JobPointer> queued) override {
    const bool needed = std::ranges::any_of(queued, [&](const JobPointer& job) {
      const auto* const test = dynamic_cast<const TestJob*>(job.get());
      return test != nullptr && test->identity().kind == TestKind::cert &&
             job->exponent() == identity().exponent;
    });
    if (!needed && hasFinished() && fileIsOwn()) site().folder.remove(file());
  }
};

class CertJob : public TestJob {
 public:
  using TestJob::TestJob;

  std::string name() const override {
    return fmt::format("{} of {} squarings", TestJob::name(), identity().total);
  }
  // The server waits for it.
  bool urgent() const override { return true; }

  void requireRunnable(const JobSettings& settings) const override {
    TestJob::requireRunnable(settings);
    if (exponent() == 2) throw InputError("2^2-1 has no proof to certify");
    if (identity().total == 0 || identity().total > exponent()) {
      throw InputError(
          fmt::format("a Cert job takes 1 to {} squarings, not {}", exponent(), identity().total));
    }
  }

  bool isAnsweredBy(const Json& result) const override {
    return TestJob::isAnsweredBy(result) && result.value("squarings", Json()) == identity().total;
  }

  std::unique_ptr<Task> open(const TaskSite& site) const override {
    std::optional<Residue> start;
    if (identity().series.empty()) start = readStart(startFile(site, exponent()), exponent());
    return std::make_unique<CertTask>(*this, site, std::move(start));
  }
};

class CertKind : public TestWorkKind {
 public:
  CertKind() : TestWorkKind(TestKind::cert) {}

  std::vector<std::string_view> keywords() const override { return {"Cert"}; }
  JobPointer job(TestIdentity identity) const override {
    return std::make_shared<CertJob>(std::move(identity));
  }

  Assignment parse(const LineFields& line) const override {
    line.refuseKnownFactors();
    line.requireCount(5, 5, "[ID,]1,2,P,-1,SQUARINGS");
    const u32 exponent = line.mersenneExponent();
    return {certJob(exponent, parseWholeNumber(line.fields[4], "the count of squarings", 1))};
  }
};

}  // namespace

const WorkKind& certKind() {
  static const CertKind kind;
  return kind;
}

JobPointer certJob(u32 exponent, u32 squarings) {
  return std::make_shared<CertJob>(TestIdentity{TestKind::cert, exponent, squarings});
}

}  // namespace gpuowl
