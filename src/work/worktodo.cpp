#include "work/worktodo.h"

#include "base/errors.h"

namespace gpuowl {

std::vector<WorkLine> parseWorktodo(std::string_view text, Kinds kinds) {
  constexpr std::string_view commentMarks = R"(#;/\[)";
  std::vector<WorkLine> lines;
  for (const TextLine& line : splitLines(text)) {
    if (commentMarks.find(line.content.front()) != std::string_view::npos) continue;
    try {
      lines.push_back({.text = line, .assignment = parseAssignment(line.content, kinds)});
    } catch (const ForeignLine& error) {
      lines.push_back({.text = line, .problem = error.what(), .foreign = true});
    } catch (const InputError& error) {
      lines.push_back({.text = line, .problem = error.what()});
    }
  }
  return lines;
}

std::string edited(std::string_view text, const LineEdits& edits) {
  std::string result;
  const char* from = text.data();
  for (const auto& [line, content] : edits) {
    const std::string_view replaced = content.empty() ? line->text.whole : line->text.content;
    result.append(from, replaced.data()).append(content);
    from = replaced.data() + replaced.size();
  }
  return result.append(from, text.data() + text.size());
}

std::string joinLines(std::string_view first, std::string_view second) {
  std::string result(first);
  if (!first.empty() && !first.ends_with('\n')) result += '\n';
  return result.append(second);
}

}  // namespace gpuowl
