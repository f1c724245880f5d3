// What a primality test is asked to do, how, and what it found.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.h"
#include "store/checkpoint.h"

namespace gpuowl {

struct Job {
  TestKind kind = TestKind::lucasLehmer;
  u32 exponent = 0;
  std::vector<mpz_class> factors{};  // PRP: known factors, which make it a test of the cofactor
  u32 squarings = 0;                 // Cert: applied to the residue in M<exponent>.cert
  bool assigned = false;             // it carries a PrimeNet assignment ID
};

// The number of squarings in the whole job.
u32 totalIterations(const Job& job);

// One deliberate fault, in the squaring whose result is iteration `iteration`.
struct Injection {
  Fault fault;
  u32 iteration = 0;
};

// "KIND@ITERATION" or "KIND@ITERATION:SEED". Throws InputError.
Injection parseInjection(std::string_view text);

enum class TwinMode { afterFault, always, never };

struct TestSettings {
  std::filesystem::path folder = ".";
  u32 logStep = 20'000;
  std::optional<u32> iterations{};  // stop after this many more
  std::chrono::duration<double> saveInterval = std::chrono::minutes(10);
  std::chrono::duration<double> jacobiInterval = std::chrono::hours(1);
  u32 replayLimit = 25'000;  // up to this exponent GMP repeats a whole Lucas-Lehmer test, in under a second
  u32 checkpointsKept = 3;
  u32 saveStep = 0;              // keep a permanent checkpoint every so many iterations; 0 for none
  bool keepCheckpoints = false;  // those of a finished composite too, as those of a prime always are
  std::optional<u32> shift{};    // at iteration 0; random if not given
  EngineChoice engine{};
  std::string compilerOptions{};  // the backend's; unsafe ones are refused for assigned work
  TwinMode twin = TwinMode::afterFault;
  std::optional<u64> expected{};  // res64
  std::vector<Injection> injections{};
  std::optional<u32> proofPower{};  // 0 for no proof; by exponent if not given
  std::filesystem::path importFile{};
};

// What in the settings could falsify a result, if anything.
std::optional<std::string_view> unsafeSetting(const TestSettings& settings);

// Throws InputError, quickly and without touching a file, if the job cannot be run with these settings.
void requireRunnable(const Job& job, const TestSettings& settings);

struct Progress {
  u32 iteration = 0;
  u32 total = 0;
  double secondsPerIteration = 0;  // 0 until it is known
};

// The caller's side of a running test. Both functions are called only on the thread that runs it.
struct TestHooks {
  Backend& backend;
  Backend* twinBackend = nullptr;  // the second run of a twin; `backend` if null
  std::function<bool()> stopRequested = [] { return false; };
  std::function<void(const Progress&)> progress = [](const Progress&) {};  // up to ten times a second
};

// Everything but `matchesExpected` is saved with the finished test, and is the same when asked for again.
struct Outcome {
  bool prime = false;  // PRP: the number, or its cofactor, is a probable prime
  u64 res64 = 0;
  u32 shift = 0;      // the final one, as PrimeNet wants it
  u32 fftLength = 0;  // words; 0 for exact arithmetic
  ErrorCounts errors{};
  std::chrono::sys_seconds finishedAt{};
  std::optional<bool> matchesExpected{};

  u32 residueType = 0;     // PRP: 1, or 5 for a cofactor
  std::string res2048{};   // PRP: 512 lower-case hex digits
  u32 proofPower = 0;      // PRP: 0 without a proof
  std::string proofMd5{};  // PRP
  std::string certHash{};  // Cert: 64 hex digits, in PrimeNet's order
};

}  // namespace gpuowl
