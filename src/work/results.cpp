#include "work/results.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/system.h"
#include "base/version.h"
#include "engine/lengths.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

using Json = nlohmann::ordered_json;

// All that does not depend on who reports it, so that a result is known again whatever the flags are then.
Json findingsOf(const TestResult& result) {
  const auto& [job, outcome] = result;
  const bool isPrp = job.kind == TestKind::prp;
  Json json;
  if (job.kind != TestKind::cert) json["status"] = outcome.prime ? "P" : "C";
  json["exponent"] = job.exponent;
  json["worktype"] = isPrp ? "PRP-3" : kindName(job.kind);
  if (job.kind == TestKind::cert) {
    json["sha3-hash"] = outcome.certHash;
    json["squarings"] = job.squarings;
  } else {
    json["res64"] = fmt::format("{:016x}", outcome.res64);
  }
  if (isPrp) {
    json["residue-type"] = outcome.residueType;
    json["res2048"] = outcome.res2048;
    if (!job.factors.empty()) json["known-factors"] = decimalTexts(job.factors);
  }
  json["fft-length"] = outcome.fftLength;
  json["shift-count"] = outcome.shift;
  json["error-code"] = fmt::format("{:08X}", outcome.errors.errorCode());
  if (isPrp) json["errors"]["gerbicz"] = 0;
  for (const auto& [name, count] : namedErrors(outcome.errors)) {
    if (count != 0) json["errors"][name] = count;
  }
  if (outcome.proofPower != 0) {
    json["proof"] = {
        {"version", 2}, {"power", outcome.proofPower}, {"hashsize", 64}, {"md5", outcome.proofMd5}};
  }
  json["timestamp"] = utcText(outcome.finishedAt);
  return json;
}

Json findingsOf(const FactorOutcome& outcome) {
  Json json;
  json["status"] = outcome.factors.empty() ? "NF" : "F";
  json["exponent"] = outcome.covered.exponent;
  json["worktype"] = "TF";
  json["bitlo"] = outcome.covered.lowBits;
  json["bithi"] = outcome.covered.highBits;
  json["rangecomplete"] = true;
  if (!outcome.factors.empty()) json["factors"] = decimalTexts(outcome.factors);
  json["timestamp"] = utcText(outcome.finishedAt);
  return json;
}

Json findings(const Result& result) {
  return std::visit([](const auto& alternative) { return findingsOf(alternative); }, result);
}

std::string verdictOf(const TestResult& result) {
  const auto& [job, outcome] = result;
  const std::string how = fmt::format("offset = {}, n = {}", outcome.shift, formatLength(outcome.fftLength));
  if (job.kind == TestKind::cert) {
    return fmt::format("M( {} ) Cert, SHA3 {}, {}", job.exponent, outcome.certHash, how);
  }
  // A bare P is kept for a proven prime.
  const std::string verdict = job.kind == TestKind::lucasLehmer
                                  ? (outcome.prime ? "P" : "C")
                                  : fmt::format(" PRP-3 {}{}", job.factors.empty() ? "" : "cofactor ",
                                                outcome.prime ? "probable prime" : "composite");
  return fmt::format("M( {} ){}, 0x{:016x}, {}", job.exponent, verdict, outcome.res64, how);
}

std::string verdictOf(const FactorOutcome& outcome) {
  const size_t count = outcome.factors.size();
  return fmt::format("M( {} ) has {}{}, searched from 2^{} to 2^{}", outcome.covered.exponent,
                     count == 0   ? "no factor"
                     : count == 1 ? "the factor "
                                  : "the factors ",
                     fmt::join(decimalTexts(outcome.factors), " and "), outcome.covered.lowBits,
                     outcome.covered.highBits);
}

// Empty if there is no such file yet.
std::ifstream openResults(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  const std::error_code error = lastSystemError();
  if (!stream && error != std::errc::no_such_file_or_directory) throw FileError("read", file, error);
  return stream;
}

}  // namespace

std::string utcText(std::chrono::sys_seconds time) {
  return fmt::format("{:%F %T}", fmt::gmtime(time.time_since_epoch().count()));
}

std::vector<std::string> decimalTexts(const std::vector<mpz_class>& numbers) {
  std::vector<std::string> texts(numbers.size());
  std::ranges::transform(numbers, texts.begin(), [](const mpz_class& number) { return number.get_str(); });
  return texts;
}

void requireUtf8(const std::string& text) {
  try {
    static_cast<void>(Json(text).dump());
  } catch (const Json::type_error&) {
    throw InputError("the name is not in UTF-8");
  }
}

std::vector<std::pair<std::string, u32>> namedErrors(const ErrorCounts& errors) {
  // The first three are spelled as other GIMPS programs spell them.
  return {{"gerbicz", errors.gerbicz},  {"Roundoff", errors.roundOff}, {"Jacobi", errors.jacobi},
          {"Invalid", errors.invalid},  {"Stall", errors.stall},       {"Stuck", errors.stuck},
          {"Mismatch", errors.mismatch}};
}

std::string resultLine(const Result& result, const std::string& id, const Reporter& reporter) {
  Json json = findings(result);
  json["program"] = {{"name", programName}, {"version", programVersion()}};
  if (!reporter.user.empty()) json["user"] = reporter.user;
  if (!reporter.computer.empty()) json["computer"] = reporter.computer;
  if (!id.empty()) json["aid"] = id;
  // In ASCII, it reads the same in whatever encoding a script or an editor assumes.
  return json.dump(-1, ' ', true);
}

std::string endLine(const Result& result) {
  const std::string verdict =
      std::visit([](const auto& alternative) { return verdictOf(alternative); }, result);
  return fmt::format("{}, {} v{}", verdict, programName, programVersion());
}

void appendResult(const fs::path& file, const std::string& line) {
  // An editor or a power cut may have left the last line open.
  std::ifstream stream = openResults(file);
  char last = '\n';
  stream.seekg(-1, std::ios::end).get(last);
  appendToFile(file, (last == '\n' ? "" : "\n") + line + '\n');
}

std::optional<std::string> findResult(const fs::path& file, const Result& result) {
  std::string start = findings(result).dump();
  start.back() = ',';
  std::ifstream stream = openResults(file);
  for (std::string line; std::getline(stream, line);) {
    if (!line.starts_with(start)) continue;
    const Json json = Json::parse(line, nullptr, false);
    if (json.is_object()) return json.value("aid", "");
  }
  if (stream.bad()) throw FileError("read", file, lastSystemError());
  return std::nullopt;
}

}  // namespace gpuowl
