// Whose conventions a folder follows: the names of its files, and where AutoPrimeNet looks for progress
// (docs/switching.md).
#pragma once

#include <array>
#include <string_view>

namespace gpuowl {

enum class Layout { gpuowl, prpll, mfaktc, mfakto };

constexpr std::array layouts = {Layout::gpuowl, Layout::prpll, Layout::mfaktc, Layout::mfakto};

// Also the name of AutoPrimeNet's mode.
constexpr std::string_view nameOf(Layout layout) {
  constexpr std::array<std::string_view, layouts.size()> names = {"gpuowl", "prpll", "mfaktc", "mfakto"};
  return names.at(static_cast<size_t>(layout));
}

}  // namespace gpuowl
