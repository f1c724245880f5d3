// Taking apart the text that users type or save: worktodo.txt, config.txt and the values of flags.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/integers.h"

namespace gpuowl {

struct TextLine {
  size_t number = 0;         // from 1
  std::string_view whole;    // every byte, with the line's end
  std::string_view content;  // without that end, a byte order mark or surrounding blanks
};

// The lines that are not blank. They may end in LF, CRLF or CR. Throws InputError for UTF-16 and other
// data that is not text, and for more than a million lines.
std::vector<TextLine> splitLines(std::string_view text);

// The trimmed pieces between commas: at least one.
std::vector<std::string_view> splitAtCommas(std::string_view text);

std::string_view trimmed(std::string_view text);
std::string upperCase(std::string_view text);
// One or more digits, and nothing else.
bool isDecimal(std::string_view text);
// In quotes for a message, and cut short if it is long.
std::string excerpt(std::string_view text);

// Nothing unless all of `text` is a number that the type can hold. `format` is from_chars()'s.
template <class Number, class... Format>
std::optional<Number> toNumber(std::string_view text, Format... format) {
  Number number{};
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number, format...);
  if (error != std::errc() || rest != end) return std::nullopt;
  return number;
}

// Throws InputError, which calls the number `what`, unless it is in decimal digits and within the range.
u32 parseWholeNumber(std::string_view text, std::string_view what, u32 least = 0, u32 most = ~u32{0});

}  // namespace gpuowl
