// The kept checkpoints of one test, as a chain of stretches from its starting value to its verdict.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "store/checkpoint.h"

namespace gpuowl {

// One end of a stretch.
struct Waypoint {
  u32 iteration = 0;
  std::string sha3{};            // of the residue; empty if the checkpoint is missing
  std::filesystem::path file{};  // empty for the starting value too
  TestRecord record{};
};

// Where checkpoints are missing, it stands for all the stretches between two that are there.
struct KeptStretch {
  Waypoint from;
  Waypoint to;
  u32 count = 1;
  std::string missing{};  // what keeps it from being replayed, if anything
};

struct KeptTest {
  // Reads every checkpoint. Throws InputError unless they are of one Lucas-Lehmer or PRP test.
  explicit KeptTest(const std::filesystem::path& folder);

  // "LL 110503".
  std::string name() const;
  // Throws InputError if the file has changed.
  Residue residueAt(const Waypoint& waypoint) const;

  TestRecord record;                   // for what all its checkpoints have in common
  std::vector<KeptStretch> stretches;  // without a gap, from iteration 0 to the last
  std::vector<std::string> faults;     // of the files, that no replay is needed to see
  // What the last residue says, whatever its file claims; empty if that is missing.
  std::string verdict;
};

}  // namespace gpuowl
