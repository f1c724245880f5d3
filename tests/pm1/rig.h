// Runs P-1 jobs in a temporary folder, and finds factors for them to find.
#pragma once

#include <nlohmann/json.hpp>
#include <random>

#include "engine/gmp_engine.h"
#include "jobs/pm1/pm1_kind.h"
#include "store/job_folder.h"
#include "support/temporary_folder.h"

namespace gpuowl::pm1 {

// A factor, and the least bounds that find it.
struct Target {
  u32 exponent = 0;
  mpz_class factor{};
  Bounds bounds{};
};

// The first with an exponent from a seeded place above `leastExponent` on, and a B2 from `leastB2` to
// `mostB2`. B1 is 5 or more, and below B2. It comes from GMP alone, and the bounds from the order of 3.
Target findTarget(u32 seed, u32 leastExponent, u32 leastB2, u32 mostB2);

struct Rig {
  TemporaryFolder folder;
  Log log = Log::toMemory();
  JobSettings settings;
  GmpBackend gmp;
  Backend* backend = &gmp;
  std::function<bool()> stopRequested = [] { return false; };

  // The result line, without the time and the counts of errors, which go to `errors`. Null after a stop.
  Json run(const JobPointer& job);
  Json run(u32 exponent, Bounds bounds);
  Json errors;

  bool logged(std::string_view text) const { return log.captured().find(text) != std::string::npos; }
};

bool hasFactor(const Json& result, const mpz_class& factor);

}  // namespace gpuowl::pm1
