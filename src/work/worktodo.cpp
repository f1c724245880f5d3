#include "work/worktodo.h"

#include "base/errors.h"

namespace gpuowl {

std::vector<WorkLine> parseWorktodo(std::string_view text) {
  constexpr std::string_view commentMarks = "#;/[";
  std::vector<WorkLine> lines;
  for (const TextLine& line : splitLines(text)) {
    if (commentMarks.find(line.content.front()) != std::string_view::npos) continue;
    try {
      lines.push_back({.text = line, .assignment = parseAssignment(line.content)});
    } catch (const InputError& error) {
      lines.push_back({.text = line, .problem = error.what()});
    }
  }
  return lines;
}

std::string withoutLines(std::string_view text, const std::vector<const WorkLine*>& lines) {
  std::string result;
  const char* from = text.data();
  for (const WorkLine* const line : lines) {
    result.append(from, line->text.whole.data());
    from = line->text.whole.data() + line->text.whole.size();
  }
  return result.append(from, text.data() + text.size());
}

std::string joinLines(std::string_view first, std::string_view second) {
  std::string result(first);
  if (!first.empty() && !first.ends_with('\n')) result += '\n';
  return result.append(second);
}

}  // namespace gpuowl
