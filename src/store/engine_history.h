// What a job's engines have met, over all its runs: every kind of work that uses one stores this.
#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "engine/transform.h"

namespace gpuowl {

// Each fault was undone by a rollback.
struct ErrorCounts {
  u32 roundOff = 0;  // round-off above the limit, counted once however often it came again
  u32 repeated = 0;  // those of them that did come again, and led to a longer transform
  u32 invalid = 0;   // data that was not a number
  u32 stall = 0;     // a wait between groups ran out, which says nothing against the hardware
  u32 stuck = 0;     // a residue of 0, 2 or -2 before the end
  u32 jacobi = 0;
  u32 gerbicz = 0;
  u32 mismatch = 0;      // two computations of one value differed
  u32 memory = 0;        // data changed in the device's memory
  u32 importedCode = 0;  // the bits of an imported error-code for which we have no counter

  static ErrorCounts fromErrorCode(u32 code);
  // Of the hardware errors, so without the stalls.
  u32 total() const { return roundOff + invalid + stuck + jacobi + gerbicz + mismatch + memory; }
  // The same, each under the name that the results use.
  std::vector<std::pair<std::string, u32>> named() const;
  // PrimeNet's error-code: saturating counters packed into 32 bits.
  u32 errorCode() const;
  bool operator==(const ErrorCounts&) const = default;
};

struct EngineHistory {
  ErrorCounts errors{};
  bool unreliable = false;  // the hardware has shown a fault that no plan explains
  // For each number type, the longest length that has proved too short.
  std::array<u32, numberTypes.size()> outgrownLengths{};
  Transform last{};

  bool operator==(const EngineHistory&) const = default;
};

// For store/checked_header.h. `since` is the version from which a format has the fields that version 1 of
// the tests' checkpoints lacked.
void forEachHistoryField(auto& history, auto visit, u32 since = 1) {
  visit("twin", history.unreliable);
  for (const NumberType type : numberTypes) {
    auto& length = history.outgrownLengths[static_cast<size_t>(type)];
    if (type == NumberType::fp64) {
      visit("outgrown-length", length);
    } else {
      visit("outgrown-" + std::string(nameOf(type)) + "-length", length, since);
    }
  }
  visit("transform", history.last.type, since);
  visit("fft-length", history.last.length);
  visit("errors-round-off", history.errors.roundOff);
  visit("errors-repeated", history.errors.repeated);
  visit("errors-invalid", history.errors.invalid);
  visit("errors-stall", history.errors.stall);
  visit("errors-stuck", history.errors.stuck);
  visit("errors-jacobi", history.errors.jacobi);
  visit("errors-gerbicz", history.errors.gerbicz);
  visit("errors-mismatch", history.errors.mismatch);
  visit("errors-memory", history.errors.memory, since);
  visit("errors-imported-code", history.errors.importedCode, since);
}

}  // namespace gpuowl
