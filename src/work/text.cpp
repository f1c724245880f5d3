#include "work/text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.h"

namespace gpuowl {

std::vector<TextLine> splitLines(std::string_view text) {
  constexpr size_t mostLines = 1'000'000;
  constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
  if (text.find('\0') != std::string_view::npos) {
    throw InputError("it holds zero bytes, as UTF-16 does: save it as UTF-8");
  }
  std::vector<TextLine> lines;
  for (size_t number = 1; !text.empty(); ++number) {
    if (number > mostLines) throw InputError(fmt::format("it has more than {} lines", mostLines));
    const auto isEnd = [](char character) { return character == '\n' || character == '\r'; };
    std::string_view content(text.begin(), std::ranges::find_if(text, isEnd));
    const size_t endSize = text.substr(content.size()).starts_with("\r\n") ? 2 : 1;
    const std::string_view whole = text.substr(0, content.size() + endSize);
    text.remove_prefix(whole.size());
    // On any line, since files get joined.
    if (content.starts_with(byteOrderMark)) content.remove_prefix(byteOrderMark.size());
    content = trimmed(content);
    if (!content.empty()) lines.push_back({number, whole, content});
  }
  return lines;
}

std::vector<std::string_view> splitAtCommas(std::string_view text) {
  std::vector<std::string_view> pieces;
  while (true) {
    const size_t comma = text.find(',');
    pieces.push_back(trimmed(text.substr(0, comma)));
    if (comma == std::string_view::npos) return pieces;
    text.remove_prefix(comma + 1);
  }
}

std::string_view trimmed(std::string_view text) {
  // The last is the no-break space that comes with text copied from a web page.
  constexpr std::string_view blanks[] = {" ", "\t", "\xc2\xa0"};
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : blanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string upperCase(std::string_view text) {
  std::string result(text);
  for (char& character : result) {
    if (character >= 'a' && character <= 'z') character += 'A' - 'a';
  }
  return result;
}

bool isDecimal(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string excerpt(std::string_view text) {
  constexpr size_t longest = 100;
  return fmt::format("'{}{}'", text.substr(0, longest), text.size() > longest ? "..." : "");
}

u32 parseWholeNumber(std::string_view text, std::string_view what, u32 least, u32 most) {
  if (!isDecimal(text)) {
    throw InputError(fmt::format("{} must be a whole number, in digits only, not {}", what, excerpt(text)));
  }
  const std::optional<u32> number = toNumber<u32>(text);
  if (!number || *number > most) {
    throw InputError(fmt::format("{} is past the limit of {}: {}", what, most, excerpt(text)));
  }
  if (*number < least) throw InputError(fmt::format("{} must be at least {}, not {}", what, least, *number));
  return *number;
}

}  // namespace gpuowl
