// Residues that other programs published, read from the folder GPUOWL_PUBLISHED_DATA when it is there.
// The hidden cases are for a GPU: "[thousand]" reaches every exponent up to our limit.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "base/ahead.h"
#include "engine/lengths.h"
#include "engine/opencl_backend.h"
#include "jobs/tf/sweep.h"
#include "support/catch.h"
#include "support/test_device.h"

namespace gpuowl {

namespace {

struct PublishedRow {
  std::string kind;  // "LL" for s_k, "PRP" for 3^(2^k), "type 1" for 3^(N-1)
  u32 exponent = 0;
  u32 iteration = 0;
  u64 res64 = 0;
};

// The lines after the heading, ready for reading field by field.
std::vector<std::istringstream> readPublished(const std::string& name) {
  const char* const folder = std::getenv("GPUOWL_PUBLISHED_DATA");
  std::ifstream file(std::filesystem::path(folder != nullptr ? folder : "../shared/data") / name);
  std::vector<std::istringstream> lines;
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    std::ranges::replace(line, ',', ' ');
    lines.emplace_back(line);
  }
  return lines;
}

std::vector<PublishedRow> publishedRows() {
  std::vector<PublishedRow> rows;
  for (std::istringstream& line : readPublished("residues.csv")) {
    PublishedRow& row = rows.emplace_back();
    line >> row.kind >> row.exponent >> row.iteration >> std::hex >> row.res64;
  }
  for (std::istringstream& line : readPublished("prp-type1.csv")) {
    PublishedRow& row = rows.emplace_back();
    line >> row.exponent >> std::hex >> row.res64;
    row.kind = "type 1";
    row.iteration = row.exponent;
  }
  return rows;
}

// The rows of one exponent, in ascending order of iteration. Lucas-Lehmer runs with a shift.
void checkExponent(Engine& engine, const std::vector<PublishedRow>& rows) {
  const u32 exponent = engine.exponent();
  std::map<Engine::Register, u32> reached;
  u32 shift = exponent / 3;
  for (const PublishedRow& row : rows) {
    const bool isLucasLehmer = row.kind == "LL";
    const Engine::Register target = isLucasLehmer ? 0 : 1;
    if (!reached.contains(target)) {
      engine.write(target, isLucasLehmer ? Residue(exponent, 4).shifted(shift) : Residue(exponent, 3));
    }
    const u32 count = row.iteration - std::exchange(reached[target], row.iteration);
    if (isLucasLehmer) {
      shift = engine.squareMinusTwo(target, count, shift);
    } else {
      engine.square(target, count);
    }

    const Reading reading = engine.read(target).get();
    Residue value = isLucasLehmer ? reading.value.unshifted(shift) : reading.value;
    if (row.kind == "type 1") value = value * Residue::inverseOf(exponent, 9).value();
    INFO(fmt::format("{} {} at {}, error {:.3f}; {}", row.kind, exponent, row.iteration, reading.roundOff,
                     engine.description()));
    CHECK(reading.healthy());
    CHECK(value.res64() == row.res64);
  }
}

// With each number type, or only the one that GPUOWL_PUBLISHED_TRANSFORM names.
void checkPublished(const std::function<bool(const PublishedRow&)>& wanted) {
  const char* const only = std::getenv("GPUOWL_PUBLISHED_TRANSFORM");
  const NumberType type = GENERATE_COPY(filter(
      [=](NumberType each) { return only == nullptr || nameOf(each) == only; }, from_range(numberTypes)));
  std::vector<PublishedRow> rows = publishedRows();
  if (rows.empty()) SKIP("there is no published data");
  std::erase_if(rows,
                [&](const auto& row) { return row.exponent > largestSupportedExponent() || !wanted(row); });
  REQUIRE(!rows.empty());
  std::ranges::sort(rows, {}, &PublishedRow::iteration);
  // The largest come first: the device is busy with them while the others compile.
  std::map<u32, std::vector<PublishedRow>, std::greater<>> byExponent;
  for (const PublishedRow& row : rows) byExponent[row.exponent].push_back(row);

  Log log = Log::toScreen();
  OpenClBackend backend(testDevice(), {}, log);
  Ahead<std::unique_ptr<Engine>> engines(byExponent.size(), [&](size_t index) {
    return backend.create(std::next(byExponent.cbegin(), static_cast<i64>(index))->first, {.type = type});
  });
  for (const auto& entry : byExponent) checkExponent(*engines.next(), entry.second);
  fmt::print("Checked {} published residues of {} exponents with {}\n", rows.size(), byExponent.size(),
             nameOf(type));
}

// Every `stride`th prime factor, with each arithmetic that covers it.
void checkPublishedFactors(size_t stride) {
  std::vector<std::pair<u32, mpz_class>> factors;
  size_t primes = 0;
  for (std::istringstream& line : readPublished("factors.csv")) {
    u32 exponent = 0;
    std::string digits;
    u32 bits = 0;
    bool prime = false;
    line >> exponent >> digits >> bits >> prime;
    if (prime && primes++ % stride == 0) factors.emplace_back(exponent, mpz_class(digits));
  }
  if (factors.empty()) SKIP("there is no published data");
  Ahead<bool> found(factors.size(), [&](size_t index) {
    const auto& entry = factors[index];
    return std::ranges::all_of(
        usableArithmetics(testDevice(), bitCount(entry.second)), [&](Arithmetic arithmetic) {
          return findsFactor({.device = testDevice(), .arithmetic = arithmetic}, entry.first, entry.second);
        });
  });
  for (const auto& entry : factors) {
    INFO(entry.first << " has the factor " << entry.second.get_str());
    CHECK(found.next());
  }
  fmt::print("Searched for {} published factors\n", factors.size());
}

}  // namespace

TEST_CASE("some published factors") { checkPublishedFactors(100); }

TEST_CASE("every published prime factor", "[.factors]") { checkPublishedFactors(1); }

TEST_CASE("published residues of small exponents") {
  checkPublished([](const PublishedRow& row) { return row.exponent < 25'000 && row.iteration < 12'000; });
}

TEST_CASE("published residues of exponents below 250000", "[.small]") {
  checkPublished([](const PublishedRow& row) { return row.exponent < 250'000; });
}

TEST_CASE("published residues at iteration 100", "[.hundred]") {
  checkPublished([](const PublishedRow& row) { return row.iteration == 100; });
}

TEST_CASE("published residues at iteration 1000", "[.thousand]") {
  checkPublished([](const PublishedRow& row) { return row.iteration == 1000; });
}

TEST_CASE("published Lucas-Lehmer residues at iteration 1000", "[.thousand-ll]") {
  checkPublished([](const PublishedRow& row) { return row.iteration == 1000 && row.kind == "LL"; });
}

TEST_CASE("the published residue of 60000659 at iteration 180000", "[.long]") {
  checkPublished(
      [](const PublishedRow& row) { return row.exponent == 60'000'659 && row.iteration == 180'000; });
}

}  // namespace gpuowl
