// How the program names itself in results and logs.
#pragma once

#include <string_view>

namespace gpuowl {

// AutoPrimeNet submits only results that carry this name.
constexpr std::string_view programName = "gpuowl";

// "1.0.0-independent". The suffix tells it from the releases of the original gpuOwL, with which it shares
// no code. It has no spaces, because AutoPrimeNet splits at them.
std::string_view programVersion();
// That of the source, with "-dirty" if it had changes; or "unknown".
std::string_view programCommit();

}  // namespace gpuowl
