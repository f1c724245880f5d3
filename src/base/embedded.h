// The kernels and the self-test data, compiled into the binary by cmake/embed.cmake.
#pragma once

#include <map>
#include <string_view>

namespace gpuowl {

// By their paths, which are relative to the project's root, such as "cl/device/vendor.cl".
const std::map<std::string_view, std::string_view>& embeddedFiles();

inline std::string_view embeddedFile(std::string_view path) { return embeddedFiles().at(path); }

}  // namespace gpuowl
