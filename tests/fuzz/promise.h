// What a parser promises of the input that it accepts.
#pragma once

#include <cstdlib>

namespace gpuowl {

inline void promise(bool kept) {
  if (!kept) std::abort();
}

}  // namespace gpuowl
