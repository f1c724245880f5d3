// The details of a plan for the factor tree; cl/number/tree/layout.cl has the terms.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/plan/plan.h"

namespace gpuowl {

constexpr u32 treePrimes = 2;
constexpr u32 treeChannels = treePrimes + 1;
constexpr u32 longestLeaf = 9;        // points; the sums of a longer one could overflow
constexpr u32 largestTreeStage = 32;  // points that a thread holds
constexpr u32 mostLeaves = 1 << 21;   // too few primes have the roots for more

struct TreePass {
  std::vector<u32> radices;  // the points of a task in each stage, from the top; powers of two
  u32 threads = 0;
  u32 groupsPerUnit = 1;
  u32 prefetch = 0;  // how many groups ahead the data is fetched into the cache; 0 for never

  u32 nodes() const;  // that the pass makes of one
  bool operator==(const TreePass&) const = default;
};

struct TreePlan {
  TreePass columns;  // below the root's level
  u32 tile = 4;
  u32 middle = 1;
  TreePass rows;  // above the leaves' stage
  u32 bunch = 2;  // the leaves of a task in that stage
  u32 leaf = 4;   // points
  u32 panel = 0;
  Launches launches = Launches::separate;

  // In points.
  u32 rowCount() const { return 2 * columns.nodes(); }
  u32 segment() const { return rows.nodes() * bunch * leaf; }
  u32 width() const { return middle * segment(); }
  u32 length() const { return 2 * rowCount() * width(); }
  u32 leafCount() const { return length() / 2 / leaf; }

  // A segment in local memory, in slots of 8 bytes.
  u32 bunchPadding() const;
  u32 blockPadding() const;
  u32 rowSlots() const;

  Groups columnGroups() const;
  Groups rowGroups() const;
  // Without its text.
  Plan outline() const;

  // Whether the kernels can carry it out, given a large enough device.
  bool isLegal() const;

  // "integer columns 16.16 tile 4 threads 128x4 ahead 0, middle 1, rows 16.16 leaves 4x4 threads 256x3 ..."
  std::string text() const;
  // Nothing unless `text` is the text of a legal plan.
  static std::optional<TreePlan> parse(std::string_view text);

  bool operator==(const TreePlan&) const = default;
};

}  // namespace gpuowl
