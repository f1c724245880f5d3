// A plan says how the kernels carry out a transform. This is the part that all number types share: a plain
// value, whose text has the rest.
#pragma once

#include <string>

#include "engine/transform.h"

namespace gpuowl {

// In ascending order of what they assume of the device.
enum class Launches {
  separate,  // the column pass as two kernels: no group waits for another
  fused,     // as one, in which a group waits for its neighbour's carries
  resident,  // both passes and many iterations in one launch, with all groups running at once
};

std::string_view nameOf(Launches launches);
// `separate` for any other text.
Launches launchesNamed(std::string_view name);

// The groups of one pass.
struct Groups {
  u32 count = 0;
  u32 threads = 0;
  u32 perUnit = 1;  // meant to share a compute unit, which limits a thread's registers
  u32 localBytes = 0;

  // What NVIDIA's 64K registers, in four banks, allow each thread.
  u32 registerLimit() const;

  bool operator==(const Groups&) const = default;
};

struct Plan {
  std::string text;
  Transform transform;
  Launches launches = Launches::separate;
  u32 height = 0;  // of the matrix of words; see cl/shape/tiles.cl
  Groups columns, rows;
  Groups middle;  // none unless a row is too long for a group
  u64 dataBytes = 0;

  // Of one iteration.
  double doubleOperations = 0;
  double integerProducts = 0;  // of 32 bits; one that needs the upper half counts twice
  u32 passes() const { return middle.count == 0 ? 2 : 4; }

  u32 localBytes() const;
  u32 residentGroups(u32 computeUnits) const;
  u32 carrySlots(u32 computeUnits) const;  // see cl/shape/carries.cl

  bool operator==(const Plan&) const = default;
};

struct Limits {
  u32 computeUnits = 1;
  u32 largestGroup = 256;        // threads
  u32 localPerGroup = 32 << 10;  // bytes
  u32 localPerUnit = 64 << 10;
  u32 reservedPerGroup = 0;                // of that, by the driver
  Launches launches = Launches::separate;  // the most that may be assumed

  bool allow(const Groups& groups) const;
  bool allow(const Plan& plan) const;
};

}  // namespace gpuowl
