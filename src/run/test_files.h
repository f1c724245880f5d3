// The checkpoints of one test: its generations, and those kept for good (docs/file-formats.md).
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/checkpoint.h"
#include "store/generations.h"

namespace gpuowl {

// Tests of one kind and exponent can differ, in their known factors or their start, so each has a series of
// its own: "prp", then "prp2" and so on.
struct TestSeries {
  std::string name;
  std::optional<Checkpoint> header{};  // the newest that can be read, without residues
  std::string problem{};               // if there is none
};

// Changes nothing. Throws FileError.
std::vector<TestSeries> listTestSeries(const std::filesystem::path& folder, TestKind kind);

// One thread at a time may use it. It throws what Generations does.
class TestFiles {
 public:
  // Takes the series whose record `isOwn`; else one that cannot be read, since that may be it; else a new
  // one.
  TestFiles(JobFolder& folder, TestKind kind, const std::function<bool(const TestSeries&)>& isOwn,
            const Log& log);

  JobFolder& folder() const { return folder_; }
  // For the test's other files: "points" is P/points in the first series, and P/points2 in the second.
  std::filesystem::path ownPath(std::string_view name) const;

  // The newest good checkpoint; nothing for a new test.
  std::optional<Checkpoint> load(u32 exponent);
  void disown(std::string_view reason) { generations_.disown(reason); }

  // A permanent one lies outside the rotation, where resume never looks. Throws RunError with the
  // consequence.
  void save(const Checkpoint& checkpoint, bool permanent = false) const;
  // Says in the log if it fails.
  bool trySave(const Checkpoint& checkpoint, bool permanent = false) const;

  // Where the test's permanent checkpoints are.
  std::filesystem::path keptFolder(const TestRecord& record) const;
  // Moves a file there.
  void keep(const std::filesystem::path& file, const TestRecord& record) const;
  void retire(const TestRecord& record, bool keepAll) const;

 private:
  JobFolder& folder_;
  TestKind kind_;
  Log log_;
  Generations generations_;
};

}  // namespace gpuowl
