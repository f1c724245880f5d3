// Reads the parts of a plan's text in order, passing over their labels. It refuses nothing: the caller checks
// that what it has read prints as the same text.
#pragma once

#include <algorithm>
#include <charconv>
#include <string_view>
#include <vector>

#include "base/integers.h"

namespace gpuowl {

class PlanText {
 public:
  explicit PlanText(std::string_view text) : rest_(text) {}

  std::string_view word() {
    skip(rest_.find_first_not_of(", "));
    const std::string_view found = rest_.substr(0, rest_.find(' '));
    skip(found.size());
    return found;
  }

  u32 number() {
    skip(rest_.find_first_of("0123456789"));
    u32 value = 0;
    skip(std::from_chars(rest_.data(), rest_.data() + rest_.size(), value).ptr - rest_.data());
    return value;
  }

  // "16.16.8"
  std::vector<u32> radices() {
    std::vector<u32> list{number()};
    while (rest_.starts_with('.')) list.push_back(number());
    return list;
  }

  // "threads 256x2 ahead 264"
  template <typename AnyPass>
  void groups(AnyPass& pass) {
    pass.threads = number();
    pass.groupsPerUnit = number();
    pass.prefetch = number();
  }

 private:
  void skip(size_t count) { rest_.remove_prefix(std::min(count, rest_.size())); }

  std::string_view rest_;
};

}  // namespace gpuowl
