// P-1 factoring as a kind of work (docs/p-minus-1.md).
#pragma once

#include <optional>
#include <string_view>

#include "jobs/pm1/bounds.h"
#include "jobs/pm1/method.h"
#include "work/work_kind.h"

namespace gpuowl::pm1 {

struct Settings {
  Bounds bounds{};  // for a new job, where it gives none itself
  std::optional<u64> memoryBytes{};
  std::optional<Method> method{};
};

const WorkKind& kind();

// All throw InputError.

// Refuses bounds past their limits or in the wrong order. 0 leaves one open.
Bounds parseBounds(std::string_view b1, std::string_view b2);
// "800M", "7.5G", or megabytes. 0 gives nothing.
std::optional<u64> parseMemory(std::string_view text);
// "auto" gives nothing.
std::optional<Method> parseMethod(std::string_view text);
// "P[,B1[,B2]]"
JobPointer parseJob(std::string_view text);

}  // namespace gpuowl::pm1
