// The text of worktodo.txt as lines of work, and changes that leave all other bytes as they are.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "work/assignment.h"
#include "work/text.h"

namespace gpuowl {

struct WorkLine {
  TextLine text;
  std::optional<Assignment> assignment{};
  std::string problem{};  // why there is no assignment
  bool foreign = false;   // it is right, but for another program
};

// Every line but blank ones, comments and [sections]. They point into `text`. Throws InputError only for
// what splitLines() refuses.
std::vector<WorkLine> parseWorktodo(std::string_view text, Kinds kinds);

// For some of the lines of one parseWorktodo(), their new content; empty to remove the line.
using LineEdits = std::map<const WorkLine*, std::string>;
std::string edited(std::string_view text, const LineEdits& edits);

// `first`, with its last line ended if need be, and then `second`.
std::string joinLines(std::string_view first, std::string_view second);

}  // namespace gpuowl
