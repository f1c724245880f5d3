// What finished work found, as a JSON line of results.txt and as the end line of the log (docs/gimps.md).
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "work/assignment.h"

namespace gpuowl {

struct TestResult {
  Job job;
  Outcome outcome;
};

using Result = std::variant<TestResult, FactorOutcome>;

// Who reports the results. Either may be empty.
struct Reporter {
  std::string user{};
  std::string computer{};
};

// Throws InputError unless JSON can hold `text`: found out at the start, not with the result in hand.
void requireUtf8(const std::string& text);

// "2027-01-02 10:00:00".
std::string utcText(std::chrono::sys_seconds time);
std::vector<std::string> decimalTexts(const std::vector<mpz_class>& numbers);
// Each kind of fault with its count, under the name that the results use.
std::vector<std::pair<std::string, u32>> namedErrors(const ErrorCounts& errors);

// Without a line end. `id` may be empty.
std::string resultLine(const Result& result, const std::string& id, const Reporter& reporter);

// "M( 44497 )P, 0x0000000000000000, offset = 0, n = 4K, gpuowl vVERSION", and its like for other work.
std::string endLine(const Result& result);

// The caller of these two holds the file's lock.
void appendResult(const std::filesystem::path& file, const std::string& line);
// If this very result is in the file, the ID that it has there, which may be empty.
std::optional<std::string> findResult(const std::filesystem::path& file, const Result& result);

}  // namespace gpuowl
