// A P-1 job's saved state, and its file (docs/p-minus-1.md).
#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "jobs/pm1/bounds.h"
#include "jobs/pm1/stage.h"
#include "store/engine_history.h"
#include "work/work_kind.h"

namespace gpuowl::pm1 {

// A job's identity.
struct Request {
  u32 exponent = 0;
  Bounds given{};
  std::vector<mpz_class> knownFactors{};  // ascending

  bool operator==(const Request&) const = default;
};

struct Checkpoint {
  Request request{};
  std::string id{};
  bool unsafe = false;
  u32 factoredBits = 0;
  // If a factor from stage 1 ends the job, B2 becomes B1.
  Bounds bounds{};
  u32 stageOneBits = 0;
  u32 checkBlock = 0;

  State state{};
  bool stageOneFruitless = false;  // its GCD is done
  bool finished = false;           // then there are no residues
  std::vector<mpz_class> factors{};

  EngineHistory history{};
  u64 nanosecondsPerIteration = 0;
  u64 stageTwoSquarings = 0;  // its expected time
  u64 savedAt = 0;

  bool stageOneDone() const { return state.verifiedBits == stageOneBits; }
  bool stagesDone() const { return stageOneDone() && state.covered == bounds.b2; }
  // In iterations.
  u64 position() const;
  u64 length() const;
  TaskProgress progressAt(u64 iteration) const;
};

// The start of a progress line, in the form that AutoPrimeNet reads.
std::string stageText(u32 exponent, const TaskProgress& progress);

constexpr std::string_view seriesPrefix = "pm1-";
std::string seriesOf(const Request& request);

std::vector<u8> fileOf(const Checkpoint& checkpoint);
u64 fileSizeLimit(u32 exponent);
// Both throw DamagedCheckpoint, or InputError for a newer format. The first gives no residues.
Checkpoint parseHeader(Bytes start, u64 fileBytes, const std::string& series);
Checkpoint parseFile(Bytes file);

}  // namespace gpuowl::pm1
