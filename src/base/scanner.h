// Reads the text header of a binary file from left to right. Whatever does not fit throws InputError.
#pragma once

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>

#include "base/errors.h"

namespace gpuowl {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  size_t position() const { return position_; }

  // Passes `literal` if it comes next.
  bool accept(std::string_view literal) {
    if (!text_.substr(position_).starts_with(literal)) return false;
    position_ += literal.size();
    return true;
  }

  Scanner& expect(std::string_view literal) {
    if (!accept(literal)) fail(literal == "\n" ? "a line end (LF)" : "'" + std::string(literal) + "'");
    return *this;
  }

  template <class Integer>
  Integer number(int base = 10) {
    Integer value = 0;
    const auto [end, error] =
        std::from_chars(text_.data() + position_, text_.data() + text_.size(), value, base);
    if (error != std::errc()) fail("a number within range");
    position_ = end - text_.data();
    return value;
  }

  // The longest run of `characters`, at least one.
  std::string_view runOf(std::string_view characters) {
    const size_t end = std::min(text_.find_first_not_of(characters, position_), text_.size());
    if (end == position_) fail("one of '" + std::string(characters) + "'");
    const std::string_view run = text_.substr(position_, end - position_);
    position_ = end;
    return run;
  }

 private:
  [[noreturn]] void fail(const std::string& expected) const {
    throw InputError("its header should have " + expected + " at byte " + std::to_string(position_));
  }

  std::string_view text_;
  size_t position_ = 0;
};

}  // namespace gpuowl
