// Where a test's checkpoints lie in a work folder, and how they come and go (docs/file-formats.md).
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/log.h"
#include "store/checkpoint.h"
#include "store/exponent_lock.h"

namespace gpuowl {

// Holds the exponent's lock for as long as it lives. One thread at a time may use it.
class CheckpointFolder {
 public:
  // Throws ExponentBusy.
  CheckpointFolder(std::filesystem::path workFolder, u32 exponent, TestKind kind, u32 generations, Log log);

  const std::filesystem::path& path() const { return folder_; }

  // The newest good checkpoint, with damaged ones set aside; nothing for a new test. Throws RunError if
  // there are only damaged ones, and InputError for a newer format.
  std::optional<Checkpoint> load();
  // Sets aside the checkpoint that load() gave and all saved since.
  void disown(std::string_view reason);

  void save(const Checkpoint& checkpoint) const;
  // Outside the rotation, where resume never looks.
  void savePermanently(const Checkpoint& checkpoint) const;

  // Moves a file to where the test's permanent checkpoints are.
  void keep(const std::filesystem::path& file, const TestRecord& record) const;
  // Empties the folder of the test's checkpoints, the newest last. Damaged ones are always kept.
  void retire(const TestRecord& record, bool keepAll) const;

 private:
  void setAside(const std::filesystem::path& file, std::string_view reason) const;
  std::filesystem::path createKeptFolder(const TestRecord& record) const;

  std::filesystem::path workFolder_;
  std::filesystem::path folder_;
  u32 exponent_;
  TestKind kind_;
  u32 generations_;
  Log log_;
  ExponentLock lock_;
  u64 loadedNumber_ = 0;
};

// The checkpoint in a file of any name; nothing if the file is not of our format. Throws InputError.
std::optional<Checkpoint> readLooseCheckpoint(const std::filesystem::path& file);

struct SavedTest {
  Checkpoint header;  // without residues
  bool locked = false;
};

// The newest readable header of each test in a work folder, by exponent.
std::vector<SavedTest> listSavedTests(const std::filesystem::path& workFolder);

}  // namespace gpuowl
