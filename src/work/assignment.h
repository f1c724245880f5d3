// One piece of work, as a line of worktodo.txt or the command line asks for it (docs/gimps.md), and what the
// lines of all kinds have in common.
#pragma once

#include <gmpxx.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.h"
#include "base/integers.h"

namespace gpuowl {

class Job;
class WorkKind;
using JobPointer = std::shared_ptr<const Job>;
using Kinds = std::span<const WorkKind* const>;

// A line that is right, but for another program. That it stays undone is no failure.
struct ForeignLine : InputError {
  using InputError::InputError;
};

// From a line's prefix "B1=n,B2=n;".
struct BoundsPrefix {
  std::optional<u64> b1{};
  std::optional<u64> b2{};
};

// A test's line says that P-1 factoring is still to be done.
struct FactoringWish {
  double trialBits = 0;
  double testsSaved = 0;  // by a factor
  BoundsPrefix bounds{};
  std::vector<mpz_class> knownFactors{};
  std::string lineWhenDone{};
};

struct Assignment {
  JobPointer job{};
  std::string id{};        // PrimeNet's 32 upper-case hex digits, or empty
  bool firstTime = false;  // a Test= line, which only a self-tested device gets
  std::optional<FactoringWish> wish{};
  std::string notice{};  // about a part of the line that is ignored
};

// A line, taken apart: [B1=n,B2=n;]KEYWORD=[ID,][FFT=x,]FIELD,FIELD...[,"FACTOR,FACTOR..."] [// COMMENT]
// The methods throw InputError.
struct LineFields {
  std::string_view text{};  // the whole line, into which `fields` point
  BoundsPrefix bounds{};
  std::string keyword{};  // in upper case
  std::vector<std::string_view> fields{};
  std::vector<mpz_class> knownFactors{};  // ascending

  // `form` is for the message.
  void requireCount(size_t least, size_t most, std::string_view form) const;
  void refuseKnownFactors() const;
  // An M may stand before it.
  u32 exponent(size_t index) const;
  // From the first four fields, k,b,n,c. Throws ForeignLine for other numbers than 2^n-1.
  u32 mersenneExponent() const;
  double trialBits(size_t index) const;
  double testsSaved(size_t index) const;
  std::string withField(size_t index, std::string_view value) const;
};

// For Assignment::notice.
std::string ignoredTuning(std::string_view field);

// Checks the form only. Throws InputError, or ForeignLine.
Assignment parseAssignment(std::string_view line, Kinds kinds);

}  // namespace gpuowl
