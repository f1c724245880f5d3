// The program: from its arguments to its exit code.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

namespace gpuowl {

// 0 for finished work or a clean stop, 1 for a failed run, 2 for bad input, or another Ending.
// Throws nothing.
int runCommand(const std::vector<std::string>& arguments, const std::stop_token& stop);

}  // namespace gpuowl
