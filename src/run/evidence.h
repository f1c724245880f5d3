// evidence.json, beside a test's kept checkpoints: what ran the test, and what it kept (docs/verifying.md).
#pragma once

#include <map>

#include "run/test_files.h"
#include "work/work_kind.h"

namespace gpuowl {

constexpr std::string_view evidenceName = "evidence.json";

// 64 hex digits, which do not depend on the shift.
std::string residueSha3(const Residue& residue);
// "4M fp64", or "GMP".
std::string transformText(Transform transform);
// Whether the name is one that -savestep gives, unlike those of a test's last checkpoints.
bool isPermanentCheckpoint(const std::filesystem::path& file);

// A test must not be lost to its evidence, so a failure to write only goes to the log.
class Evidence {
 public:
  // Both must outlive it.
  Evidence(const TaskSite& site, const TestFiles& files) : site_(site), files_(files) {}

  // These two write only for a test with -savestep. The second also keeps its last checkpoint.
  void beginRun(const Checkpoint& checkpoint, const Workbench& bench);
  void conclude(const Checkpoint& finished, const std::string& findings);
  // All that they have been told, and once there is a result, the checkpoints that are kept now.
  void write(const TestRecord& record);

  // The residueSha3() of each permanent checkpoint that a finished test has listed, by iteration. Throws
  // InputError.
  static std::map<u32, std::string> listedIn(const std::filesystem::path& keptFolder);

 private:
  const TaskSite& site_;
  const TestFiles& files_;
  // JSON objects.
  std::vector<std::string> unwrittenRuns_;
  std::string findings_;
};

}  // namespace gpuowl
