// The text of worktodo.txt as lines of work, and changes that leave all other bytes as they are.
#pragma once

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
};

// Every line but blank ones, comments and [sections]. They point into `text`. Throws InputError only for
// what splitLines() refuses.
std::vector<WorkLine> parseWorktodo(std::string_view text);

// `text` without some of the lines parsed from it, given in their order.
std::string withoutLines(std::string_view text, const std::vector<const WorkLine*>& lines);

// `first`, with its last line ended if need be, and then `second`.
std::string joinLines(std::string_view first, std::string_view second);

}  // namespace gpuowl
