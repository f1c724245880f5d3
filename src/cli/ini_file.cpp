#include "cli/ini_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "work/text.h"

namespace gpuowl {

IniFile::IniFile(const std::filesystem::path& path, std::string_view section) {
  constexpr u64 largest = 1 << 20;
  if (!std::filesystem::exists(path)) return;
  const std::string text = readTextFile(path, largest);
  bool wanted = section.empty();
  try {
    for (const TextLine& each : splitLines(text)) {
      const std::string_view line = each.content.substr(
          0, std::min({each.content.find(" #"), each.content.find("\t#"), each.content.find(" ;")}));
      const size_t equals = line.find('=');
      if (line.starts_with('[')) {
        wanted = section.empty() || line == fmt::format("[{}]", section);
      } else if (wanted && equals != std::string_view::npos && line.find_first_of("#;") > equals) {
        entries_.emplace_back(trimmed(line.substr(0, equals)), trimmed(line.substr(equals + 1)));
      }
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot use '{}': {}", path.string(), error.what()));
  }
}

std::optional<std::string> IniFile::take(std::string_view key) {
  std::optional<std::string> value;
  std::erase_if(entries_, [&](const auto& entry) {
    if (upperCase(entry.first) != upperCase(key)) return false;
    if (!value && !entry.second.empty()) value = entry.second;
    return true;
  });
  return value;
}

std::vector<std::string> IniFile::keysLeft() const {
  std::vector<std::string> keys;
  keys.reserve(entries_.size());
  for (const auto& entry : entries_) keys.push_back(entry.first);
  return keys;
}

}  // namespace gpuowl
