#include "store/engine_history.h"

#include <algorithm>

namespace gpuowl {

std::vector<std::pair<std::string, u32>> ErrorCounts::named() const {
  // The first three are spelled as other GIMPS programs spell them.
  return {{"gerbicz", gerbicz}, {"Roundoff", roundOff}, {"Jacobi", jacobi}, {"Invalid", invalid},
          {"Stuck", stuck},     {"Mismatch", mismatch}, {"Memory", memory}};
}

ErrorCounts ErrorCounts::fromErrorCode(u32 code) {
  ErrorCounts counts = {.roundOff = code >> 8 & 63,
                        .repeated = code >> 24 & 63,
                        .invalid = code >> 16 & 15,
                        .stuck = code >> 14 & 1,
                        .jacobi = code >> 4 & 15,
                        .gerbicz = code >> 20 & 15};
  counts.importedCode = code ^ counts.errorCode();
  return counts;
}

// PrimeNet has no counter for a mismatch or a memory fault, and would misread one in another's place.
u32 ErrorCounts::errorCode() const {
  const auto counter = [](u32 count, u32 firstBit, u32 bits) {
    return std::min(count, (1U << bits) - 1) << firstBit;
  };
  return counter(jacobi, 4, 4) | counter(roundOff, 8, 6) | counter(stuck, 14, 1) | counter(invalid, 16, 4) |
         counter(gerbicz, 20, 4) | counter(repeated, 24, 6) | importedCode;
}

}  // namespace gpuowl
