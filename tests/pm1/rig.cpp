#include "pm1/rig.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuowl::pm1 {

namespace {

mpz_class smoothPower(u32 exponent, u32 bound) {
  mpz_class power = 1;
  for (u32 number = 2; number <= bound; ++number) power = lcm(power, number);
  return power * 2 * exponent;
}

// B2 is the largest prime in the order of 3, and B1 the largest prime power in the rest.
Bounds leastBounds(u32 exponent, const mpz_class& factor, u32 bound) {
  mpz_class needed = gcd(factor - 1, smoothPower(exponent, bound)) / (2 * exponent);
  std::vector<std::pair<u32, u32>> powers;
  for (u32 prime = 2; prime <= bound; ++prime) {
    if (!isPrime(prime)) continue;
    while (needed % prime == 0 && powerModulo(3, needed / prime * 2 * exponent, factor) == 1) needed /= prime;
    u32 power = 1;
    while (needed % (power * prime) == 0) power *= prime;
    if (power != 1) powers.emplace_back(prime, power);
  }
  if (powers.empty() || powers.back().first != powers.back().second) return {};
  Bounds bounds = {0, powers.back().first};
  powers.pop_back();
  for (const auto& [prime, power] : powers) bounds.b1 = std::max(bounds.b1, power);
  return bounds;
}

}  // namespace

Target findTarget(u32 seed, u32 leastExponent, u32 leastB2, u32 mostB2) {
  const mpz_class narrow = smoothPower(1, leastB2 - 1);
  const mpz_class wide = smoothPower(1, mostB2);
  for (u32 exponent = leastExponent + std::mt19937(seed)() % 1000;; ++exponent) {
    if (!isPrime(exponent)) continue;
    const mpz_class mersenne = mersenneNumber(exponent);
    mpz_class factor = gcd(powerModulo(3, wide * exponent, mersenne) - 1, mersenne);
    factor /= gcd(powerModulo(3, narrow * exponent, factor) - 1, factor);
    if (mpz_probab_prime_p(factor.get_mpz_t(), 25) == 0) continue;
    const auto [b1, b2] = leastBounds(exponent, factor, mostB2);
    if (5 <= b1 && b1 < b2 && leastB2 <= b2) return {exponent, factor, {b1, b2}};
  }
}

Json Rig::run(const JobPointer& job) {
  job->requireRunnable(settings);
  JobFolder jobFolder(folder.path(), job->folderName());
  const std::unique_ptr<Task> task = job->open({jobFolder, settings, log});
  const Outcome outcome = task->run({.backend = [this](EngineChoice, u32) -> Backend& { return *backend; },
                                     .stopRequested = stopRequested});
  if (!outcome.result) return nullptr;
  task->retire({});
  Json result = Json::parse(outcome.result->findings);
  errors = result["errors"];
  for (const char* key : {"timestamp", "errors", "fft-length"}) result.erase(key);
  return result;
}

Json Rig::run(u32 exponent, Bounds bounds) {
  return run(parseJob(fmt::format("{},{},{}", exponent, bounds.b1, bounds.b2)));
}

bool hasFactor(const Json& result, const mpz_class& factor) {
  const Json factors = result.value("factors", Json::array());
  return std::find(factors.begin(), factors.end(), factor.get_str()) != factors.end();
}

}  // namespace gpuowl::pm1
