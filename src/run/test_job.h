// What Lucas-Lehmer, PRP and Cert work share as jobs and as kinds: each squares a residue so many times.
#pragma once

#include "run/test_files.h"
#include "work/work_kind.h"

namespace gpuowl {

struct TestIdentity {
  TestKind kind = TestKind::lucasLehmer;
  u32 exponent = 0;
  u32 total = 0;                     // iterations
  std::vector<mpz_class> factors{};  // known ones, ascending
  std::string series{};              // if the job was found in a folder, and not asked for
  u32 residueType = 0;               // as in TestRecord
};

class TestJob : public Job {
 public:
  explicit TestJob(TestIdentity identity) : identity_(std::move(identity)) {}

  const TestIdentity& identity() const { return identity_; }
  // In the results.
  virtual std::string_view workType() const { return kindName(identity_.kind); }

  u32 exponent() const override { return identity_.exponent; }
  std::string name() const override;
  Effort effort() const override { return {exponent(), static_cast<double>(identity_.total)}; }
  void requireRunnable(const JobSettings& settings) const override;
  bool isAnsweredBy(const Json& result) const override;
  std::optional<ProgressNote> progressNote(Layout layout, const TaskProgress& progress) const override;
  std::vector<std::filesystem::path> foreignSaves(const std::filesystem::path& workFolder) const override;

 private:
  TestIdentity identity_;
};

class TestWorkKind : public WorkKind {
 public:
  explicit TestWorkKind(TestKind kind) : kind_(kind) {}

  virtual JobPointer job(TestIdentity identity) const = 0;

  std::string_view name() const override { return kindName(kind_); }
  std::vector<SavedJob> saved(const std::filesystem::path& jobFolder) const override;

 private:
  TestKind kind_;
};

}  // namespace gpuowl
