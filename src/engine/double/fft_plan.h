// The details of a plan in doubles.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/plan/plan.h"

namespace gpuowl {

// One step of a line transform; see cl/number/double/line.cl.
struct Stage {
  u32 radix, blocks, stride;
  u32 heldLines;
  u32 tasks;
  bool mirrored;
};

// The transform of a few lines by each group.
struct Pass {
  enum class Kind { columns, rows };

  Kind kind = Kind::columns;
  std::vector<u32> radices;  // in forward order
  u32 lines = 2;             // the columns of a tile: 2, 4 or 8; rows always come as 2
  u32 threads = 0;
  u32 groupsPerUnit = 1;  // meant to share a compute unit, which limits a thread's registers
  u32 prefetch = 0;       // how many groups ahead the data is fetched into the cache; 0 for never

  u32 length() const;
  std::vector<Stage> stages() const;
  u32 pointsPerThread() const;
  // How many rounds a row's loads run ahead of its first stage.
  u32 roundsAhead() const;

  // The layout of local memory, in slots of a point or, with `halves`, of half a point.
  u32 padEvery() const;
  bool isPacked(bool halves) const;  // without padding; see cl/number/double/line.cl
  u32 pitch(bool halves) const;
  u32 slots(bool halves) const;

  Groups groups(u32 count, bool halves) const {
    return {count, threads, groupsPerUnit, slots(halves) * (halves ? 8 : 16)};
  }

  bool operator==(const Pass&) const = default;
};

struct FftPlan {
  Pass columns{Pass::Kind::columns, {}};
  u32 middle = 1;  // the radix of a third pass; 1 for none
  Pass rows{Pass::Kind::rows, {}};
  u32 panel = 0;        // the columns stored together; see cl/number/double/layout.cl
  bool halves = false;  // real and imaginary parts pass through local memory in turn
  Launches launches = Launches::separate;

  // Of the matrix of complex points.
  u32 height() const { return columns.length(); }
  u32 width() const { return middle * rows.length(); }
  u32 points() const { return height() * width(); }
  u32 length() const { return 2 * points(); }

  u32 storedRows() const { return height() / 2 + 1; }
  u32 rowGroups() const { return storedRows() * middle; }
  u32 tiles() const { return width() / columns.lines; }
  u32 middleThreads() const;
  // Without its text and its costs.
  Plan outline() const;

  // Whether the kernels can carry it out, given a large enough device.
  bool isLegal() const;

  // "columns 4.16.16 tile 4 threads 256x2 ahead 0, middle 1, rows 16.16.8 threads 256x2 ahead 0, ..."
  std::string text() const;
  // Nothing unless `text` is the text of a legal plan.
  static std::optional<FftPlan> parse(std::string_view text);

  bool operator==(const FftPlan&) const = default;
};

}  // namespace gpuowl
