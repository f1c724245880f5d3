// Repeating one stretch as a kind of work, so that the queue gives it claims, workers and exactly one result.
// The result says only where the stretch has led: whether that matches is for the report.
#pragma once

#include <optional>

#include "replay/kept_test.h"
#include "work/work_kind.h"

namespace gpuowl {

// A stretch that does not match is run again, since the fault may be the replay's own.
constexpr u32 mostStretchRuns = 3;

// One run of a stretch, counted from 1. Both references must outlive it.
class StretchJob : public Job {
 public:
  StretchJob(const KeptTest& test, const KeptStretch& stretch, u32 run)
      : test_(test), stretch_(stretch), run_(run) {}

  const KeptTest& test() const { return test_; }
  const KeptStretch& stretch() const { return stretch_; }
  // In the form of an assignment's. It covers the residue at the start, so no other's result can pass for its
  // own.
  std::string id() const;
  std::string line() const;

  u32 exponent() const override { return test_.record.exponent; }
  std::string name() const override;
  std::string folderName() const override;
  Effort effort() const override;
  void requireRunnable(const JobSettings& settings) const override;
  bool isAnsweredBy(const Json& result) const override;
  std::unique_ptr<Task> open(const TaskSite& site) const override;

 private:
  const KeptTest& test_;
  const KeptStretch& stretch_;
  u32 run_;
};

// Of one test, which must outlive it.
class StretchKind : public WorkKind {
 public:
  explicit StretchKind(const KeptTest& test);

  std::string_view name() const override { return "Replay"; }
  std::vector<std::string_view> keywords() const override { return {"Replay"}; }
  Assignment parse(const LineFields& line) const override;
  std::vector<SavedJob> saved(const std::filesystem::path& jobFolder) const override;

 private:
  std::map<std::string, std::shared_ptr<const StretchJob>, std::less<>> jobs_;  // by their folders' names
};

}  // namespace gpuowl
