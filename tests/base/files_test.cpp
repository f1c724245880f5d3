// Files, locks, the log and the hashes.
#include "base/files.h"

#include <thread>

#include "base/hash.h"
#include "base/log.h"
#include "base/system.h"
#include "support/catch.h"
#include "support/file_fault.h"
#include "support/temporary_folder.h"

namespace gpuowl {
namespace {

TEST_CASE("A failure at any step of a replacement leaves the old content or the new, and nothing else") {
  const TemporaryFolder folder;
  const auto path = folder / "file";
  u64 index = 0;
  for (bool failed = true; failed; ++index) {
    replaceFile(path, {asBytes("old")});
    try {
      const FileFault fault(index);
      replaceFile(path, {asBytes("new "), asBytes("text")});
      REQUIRE(!fault.struck());
      failed = false;
    } catch (const FileError& error) {
      CHECK(error.code == std::errc::no_space_on_device);
    }
    const std::string content = readTextFile(path, 100);
    CHECK((content == "new text" || (failed && content == "old")));
    CHECK(listFolder(folder.path()) == std::vector{path});
  }
  CHECK(index > 6);
}

TEST_CASE("An open file can be replaced, renamed and removed, and its reader reads on") {
  const TemporaryFolder folder;
  const auto path = folder / "file";
  appendToFile(path, "old");
  File reader = File::openToRead(path);
  std::vector<u8> bytes(10);
  CHECK(reader.read(bytes) == 3);
  appendToFile(path, "late");
  SECTION("replaced by its reader") { replaceOpenFile(reader, "new"); }
  SECTION("replaced by another") { replaceFile(path, {asBytes("new")}); }
  SECTION("renamed and removed") {
    moveDurably(path, folder / "aside");
    removePath(folder / "aside");
    CHECK(std::ranges::count(listFolder(folder.path()), folder / "aside") == 0);
    appendToFile(path, "new");
  }
  bytes.resize(reader.read(bytes));
  CHECK(asText(bytes) == "late");
  CHECK(readTextFile(path, 10) == "new");
  reader = File::openToRead(path);
  CHECK(listFolder(folder.path()) == std::vector{path});
}

TEST_CASE("The text of a path is UTF-8") {
  const TemporaryFolder folder;
  const std::string name = "é я 素 𝟚";
  appendToFile(folder / name, "");
  const std::filesystem::path found = listFolder(folder.path()).at(0).filename();
  CHECK(found.string() == name);
  CHECK(found == std::filesystem::path(u"é я 素 𝟚"));
}

TEST_CASE("A failed append takes its bytes back") {
  const TemporaryFolder folder;
  const auto path = folder / "results";
  appendToFile(path, "first\n");
  for (u64 index = 0;; ++index) {
    try {
      const FileFault fault(index);
      appendToFile(path, "second\n");
      break;
    } catch (const FileError&) {
      CHECK(readTextFile(path, 100) == "first\n");
    }
  }
  CHECK(readTextFile(path, 100) == "first\nsecond\n");
}

TEST_CASE("Reading refuses what is too large or not a file") {
  const TemporaryFolder folder;
  createFolders(folder / "a/b");
  replaceFile(folder / "a/b/file", {asBytes("12345")});
  CHECK(readTextFile(folder / "a/b/file", 5) == "12345");
  CHECK(asText(readFileStart(folder / "a/b/file", 2)) == "12");
  CHECK_THROWS_AS(readFile(folder / "a/b/file", 4), InputError);
  CHECK_THROWS_AS(readFile(folder / "a", 10'000), FileError);
  CHECK_THROWS_AS(readFile(folder / "absent", 10), FileError);
  CHECK(listFolder(folder / "absent").empty());
}

TEST_CASE("Locks and exclusive creation admit one at a time") {
  const TemporaryFolder folder;
  std::optional<File> lock = File::tryLock(folder / "lock");
  REQUIRE(lock);
  CHECK(!File::tryLock(folder / "lock"));
  lock->write(asBytes("holder"));
  CHECK(readTextFile(folder / "lock", 10) == "holder");
  lock.reset();
  CHECK(File::tryLock(folder / "lock"));

  CHECK(File::createExclusively(folder / "once"));
  CHECK(!File::createExclusively(folder / "once"));
  CHECK(processIsAlive(processId()));
  CHECK(!processIsAlive(0));
}

TEST_CASE("Log lines are stamped, whole and plain text") {
  const Log log = Log::toMemory();
  log.withPrefix("GPU 1:").write("a\nb\x1b[2J {}");
  log.status("never kept");
  CHECK(log.captured().substr(localTimestamp().size()) == " GPU 1: a\\x0ab\\x1b[2J {}\n");

  const Log shared = Log::toMemory();
  const auto writeMany = [&] {
    for (int line = 0; line < 500; ++line) shared.writeUnstamped("line");
  };
  std::thread other(writeMany);
  writeMany();
  other.join();
  CHECK(shared.captured().size() == 5000);
}

TEST_CASE("The log file is appended to and flushed") {
  const TemporaryFolder folder;
  appendToFile(folder / "log", "earlier\n");
  const Log log = Log::toScreenAnd(folder / "log");
  log.writeUnstamped("a line from the log's test");
  CHECK(readTextFile(folder / "log", 100) == "earlier\na line from the log's test\n");
  CHECK_THROWS_AS(Log::toScreenAnd(folder / "absent/log"), FileError);
}

TEST_CASE("Hashes give their standards' check values, however the data is split") {
  CHECK(crc32Of({asBytes("1234"), Bytes(), asBytes("56789")}) == 0xcbf43926);
  CHECK(md5Of({asBytes("a"), asBytes("bc")}) == "900150983cd24fb0d6963f7d28e17f72");
  CHECK(hexOf(sha3Of({asBytes("ab"), asBytes("c")})) ==
        "3a985da74fe225b2045c172d6bd390bd855f086e3e9d525b46bfe24511431532");
}

}  // namespace
}  // namespace gpuowl
