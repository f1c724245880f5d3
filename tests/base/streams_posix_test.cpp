// The program with standard streams and a log that are closed, stuck or slow.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "base/files.h"
#include "base/log.h"
#include "support/catch.h"
#include "support/program.h"

namespace gpuowl {
namespace {

const std::string resultLine = "M( 9941 )P, 0x0000000000000000";

RunningProgram inShell(const TemporaryFolder& folder, const std::string& command) {
  return {"/bin/sh", folder.path(), {"-c", "exec \"$0\" " + command, gpuowlProgram()}};
}

bool holds(std::string_view text, std::string_view part) { return text.find(part) != std::string::npos; }

// A named pipe that is open, but read only when the test says so.
class IdleReader {
 public:
  explicit IdleReader(const std::filesystem::path& path) {
    REQUIRE(mkfifo(path.c_str(), 0600) == 0);
    descriptor_ = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  }
  IdleReader(const IdleReader&) = delete;
  IdleReader& operator=(const IdleReader&) = delete;
  ~IdleReader() { close(descriptor_); }

  std::string readAll() const {
    std::string text;
    std::array<char, 4096> buffer{};
    for (ssize_t count = 0; (count = read(descriptor_, buffer.data(), buffer.size())) > 0;) {
      text.append(buffer.data(), count);
    }
    return text;
  }

 private:
  int descriptor_ = -1;
};

TEST_CASE("No file takes the place of a closed standard stream") {
  const TemporaryFolder folder;
  const std::string closed = GENERATE("<&- >&- 2>&-", ">&- 2>&-", ">&-");
  CHECK(inShell(folder, "4001 -iters 30 -logstep 1 -savestep 10 " + closed).wait().exitCode == 0);
  const std::string log = readTextFile(folder / "gpuowl.log", 1 << 20);
  const std::string firstLine = log.substr(0, log.find('\n') + 1);
  REQUIRE(holds(firstLine, "4001"));
  CHECK(!holds(log.substr(firstLine.size()), firstLine));
  size_t files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
    if (entry.path().extension() != ".ckpt") continue;
    ++files;
    CHECK(!holds(readTextFile(entry, 1 << 20), "us/it"));
  }
  CHECK(files >= 3);
}

TEST_CASE("An answer that cannot be printed is a failure") {
  const TemporaryFolder folder;
  CHECK(inShell(folder, GENERATE("-version >&-", "-version >/dev/full")).wait().exitCode == 1);
}

TEST_CASE("A reader that comes only after the exit holds nothing up, and still gets the result") {
  const TemporaryFolder folder;
  const auto [pipe, redirection] = GENERATE(std::pair("pipe", ">pipe 2>&1"), std::pair("gpuowl.log", ""));
  const IdleReader reader(folder / pipe);
  CHECK(inShell(folder, std::string("9941 -logstep 5 ") + redirection).wait().exitCode == 0);
  const std::string text = reader.readAll();
  CHECK(text.size() > 1 << 16);
  CHECK(holds(text, resultLine));
}

TEST_CASE("A stop saves and ends a test whose output is stuck") {
  const TemporaryFolder folder;
  const IdleReader reader(folder / "pipe");
  // The folder's own log shows when the pipe must be full.
  appendToFile(folder / "gpuowl.log", "");
  RunningProgram program = inShell(folder, "44497 -logstep 1 >pipe");
  while (program.running() && file_size(folder / "gpuowl.log") < 1 << 17)
    sleepFor(std::chrono::milliseconds(2));
  program.stop();
  CHECK(program.wait().exitCode == 0);
  CHECK(!listFolder(folder / "44497").empty());
}

TEST_CASE("A log that nobody ever opens holds nothing up") {
  const TemporaryFolder folder;
  REQUIRE(mkfifo((folder / "gpuowl.log").c_str(), 0600) == 0);
  CHECK(holds(runProgram(folder.path(), {"9941"}).output, resultLine));
}

TEST_CASE("flood", "[.child]") {
  const Log log = Log::toScreenAnd("pipe");
  for (int line = 0; line < 30'000; ++line) {
    log.write(std::string(80, '.') + std::to_string(line));
    if (line % 10'000 == 5000) log.writeUnstamped("result " + std::to_string(line));
  }
}

TEST_CASE("A reader that is far behind misses old lines, is told so, and misses no result") {
  const TemporaryFolder folder;
  const IdleReader reader(folder / "pipe");
  startTestCase(folder.path(), "flood").wait();
  const std::string text = reader.readAll();
  for (const char* part : {"result 5000\n", "result 15000\n", "result 25000\n", "left out", ".29999\n"}) {
    CAPTURE(part);
    CHECK(holds(text, part));
  }
}

}  // namespace
}  // namespace gpuowl
