// results.txt: a JSON line for each finished job (docs/gimps.md).
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "work/file_lock.h"
#include "work/work_kind.h"

namespace gpuowl {

// Who reports the results. Either may be empty.
struct Reporter {
  std::string user{};
  std::string computer{};
};

// Throws InputError unless JSON can hold `text`: found out at the start, not with the result in hand.
void requireUtf8(const std::string& text);

// "2027-01-02 10:00:00".
std::string utcText(u64 secondsSince1970);

// Without a line end. `id` may be empty.
std::string resultLine(const Result& result, const std::string& id, const Reporter& reporter);

// "M( 44497 )P, 0x0000000000000000, offset = 0, n = 4K, gpuowl vVERSION", and its like for other work.
std::string endLine(const Result& result);

// `lock` is the file's. Throws QueueChanged if it was broken meanwhile: the line may then be there or not.
void appendResult(const std::filesystem::path& file, const std::string& line, FileLock& lock);
// After breaking the file's lock. Its last holder may be suspended in appendResult(), and must not reach the
// file when it wakes.
void fenceResults(const std::filesystem::path& file, FileLock& lock);

// What results files held when they were first asked, with what AutoPrimeNet has sent from them. Throws
// FileError.
class RecordedResults {
 public:
  explicit RecordedResults(std::vector<std::filesystem::path> files) : files_(std::move(files)) {}

  // Always false without an ID. Jobs that share an ID each have a result of their own.
  bool answers(const Job& job, const std::string& id);
  // The first such line.
  std::optional<Json> answerTo(const Job& job, const std::string& id);
  // If this very result is there, the ID that it has there, which may be empty.
  std::optional<std::string> find(const Result& result);

 private:
  std::vector<Json> linesWith(std::string_view part);

  std::vector<std::filesystem::path> files_;
  std::optional<std::string> text_;
};

}  // namespace gpuowl
