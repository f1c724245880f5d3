// The saved state of a test, and its file format (docs/file-formats.md).
#pragma once

#include <gmpxx.h>

#include <vector>

#include "base/integers.h"

namespace gpuowl {

enum class TestKind { lucasLehmer, prp, cert };

// Faults met during a test, over all its runs. Each was undone by a rollback.
struct ErrorCounts {
  u32 roundOff = 0;  // round-off above the limit
  u32 repeated = 0;  // those of them that came again and led to a longer FFT
  u32 invalid = 0;   // data that was not a number
  u32 stall = 0;     // a wait between groups ran out
  u32 stuck = 0;     // a residue of 0, 2 or -2 before the end
  u32 jacobi = 0;
  u32 gerbicz = 0;
  u32 mismatch = 0;  // two computations of one value differed

  u32 total() const { return roundOff + invalid + stall + stuck + jacobi + gerbicz + mismatch; }
  // PrimeNet's error-code: saturating counters packed into 32 bits.
  u32 errorCode() const;
  bool operator==(const ErrorCounts&) const = default;
};

}  // namespace gpuowl
