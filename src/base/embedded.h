// The kernels and the self-test data, compiled into the binary by cmake/embed.cmake.
#pragma once

#include <string_view>

namespace gpuowl {

// `path` is relative to the project's root, such as "cl/vendor.cl".
std::string_view embeddedFile(std::string_view path);

}  // namespace gpuowl
