// The parser of worktodo.txt, and the removal of a finished line.
#include "base/bytes.h"
#include "base/errors.h"
#include "fuzz/promise.h"
#include "jobs/kinds.h"
#include "work/work_kind.h"
#include "work/worktodo.h"

namespace gpuowl {

extern "C" int LLVMFuzzerTestOneInput(const u8* data, size_t size) try {
  const std::string_view text = asText({data, size});
  const std::vector<WorkLine> lines = parseWorktodo(text, allKinds());
  for (const WorkLine& line : lines) {
    promise(line.assignment.has_value() == line.problem.empty());
    if (line.assignment)
      promise(!line.assignment->job->name().empty() &&
              (line.assignment->id.empty() || line.assignment->id.size() == 32));
  }
  if (lines.empty()) return 0;

  // Removing one line leaves the others as they were.
  const size_t removed = size % lines.size();
  const std::string shorter = edited(text, {{&lines[removed], ""}});
  const std::vector<WorkLine> rest = parseWorktodo(shorter, allKinds());
  promise(rest.size() == lines.size() - 1);
  for (size_t index = 0; index < rest.size(); ++index) {
    promise(rest[index].text.content == lines[index < removed ? index : index + 1].text.content);
  }
  return 0;
} catch (const InputError&) {
  return 0;
}

}  // namespace gpuowl
