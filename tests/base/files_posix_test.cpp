// Links, owners, modes, pipes and other file systems.
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "support/catch.h"
#include "support/environment.h"
#include "support/file_fault.h"
#include "support/temporary_folder.h"

namespace gpuowl {
namespace {

namespace fs = std::filesystem;

struct stat statusOf(const fs::path& path) {
  struct stat status = {};
  REQUIRE(stat(path.c_str(), &status) == 0);
  return status;
}

TEST_CASE("Replacing a file through links changes their target") {
  const TemporaryFolder folder;
  createFolders(folder / "a/b");
  fs::create_symlink("a/second", folder / "first");
  fs::create_symlink("b/real", folder / "a/second");
  for (const std::string text : {"the link led nowhere", "now it has a target"}) {
    replaceFile(folder / "first", {asBytes(text)});
    CHECK(readTextFile(folder / "a/b/real", 100) == text);
  }
  File reader = File::openToRead(folder / "first");
  replaceOpenFile(reader, "while open");
  CHECK(readTextFile(folder / "a/b/real", 100) == "while open");
  CHECK(fs::read_symlink(folder / "first") == "a/second");
  CHECK(fs::read_symlink(folder / "a/second") == "b/real");

  fs::create_symlink("loop", folder / "loop");
  CHECK_THROWS_AS(replaceFile(folder / "loop", {}), FileError);
  CHECK(isLink(folder / "loop"));
}

TEST_CASE("Removing a link leaves what it leads to") {
  const TemporaryFolder folder;
  createFolders(folder / "outer");
  createFolders(folder / "real");
  fs::create_symlink(folder / "real", folder / "outer/link");
  removeEmptyFolder(folder / "outer/link");
  CHECK(fs::is_directory(folder / "outer/link"));
  appendToFile(folder / "real/file", "kept");
  removePath(folder / "outer");
  CHECK(listFolder(folder.path()) == std::vector{folder / "real"});
  CHECK(readTextFile(folder / "real/file", 10) == "kept");
}

TEST_CASE("A replaced file keeps its mode") {
  const TemporaryFolder folder;
  const mode_t mode = GENERATE(0660, 0600, 0444, 0777);
  appendToFile(folder / "file", "old");
  chmod((folder / "file").c_str(), mode);
  replaceFile(folder / "file", {asBytes("new")});
  CHECK((statusOf(folder / "file").st_mode & ALLPERMS) == mode);
}

TEST_CASE("A replaced file keeps its owner") {
  const TemporaryFolder folder;
  appendToFile(folder / "file", "old");
  if (chown((folder / "file").c_str(), 1234, 5678) != 0) SKIP("only root can give a file away");
  replaceFile(folder / "file", {asBytes("new")});
  CHECK(statusOf(folder / "file").st_uid == 1234);
  CHECK(statusOf(folder / "file").st_gid == 5678);
}

TEST_CASE("A leftover temporary file is not written through") {
  const TemporaryFolder folder;
  appendToFile(folder / "other", "untouched");
  fs::create_symlink("other", folder / "file.tmp");
  replaceFile(folder / "file", {asBytes("new")});
  CHECK(readTextFile(folder / "other", 100) == "untouched");
  CHECK(!isLink(folder / "file"));
}

TEST_CASE("A pipe in the place of a file is refused at once, and stays") {
  const TemporaryFolder folder;
  const fs::path pipe = folder / "pipe";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  const auto named = Catch::Matchers::Predicate<std::string>(
      [](const std::string& text) { return text.find("not a regular file") != std::string::npos; });
  CHECK_THROWS_WITH(readFile(pipe, 10), named);
  CHECK_THROWS_WITH(appendToFile(pipe, "text"), named);
  CHECK_THROWS_WITH(replaceFile(pipe, {}), named);
  CHECK_THROWS_WITH(File::create(pipe), named);
  CHECK_THROWS_WITH(File::tryLock(pipe), named);
  CHECK(fs::is_fifo(pipe));
}

TEST_CASE("A move to another file system keeps a whole copy, whichever step fails") {
  const TemporaryFolder here;
  if (!fs::is_directory("/dev/shm") || statusOf("/dev/shm").st_dev == statusOf(here.path()).st_dev) {
    SKIP("/dev/shm is not a second file system");
  }
  const EnvironmentVariable elsewhere("TMPDIR", "/dev/shm");
  const TemporaryFolder there;
  const fs::path inner = GENERATE("moved", "moved/in/a/folder");
  // Longer than the buffer of the copy.
  const std::string content = std::string(1 << 20, 'a') + "end";
  const auto isWhole = [&](const fs::path& path) { return readTextFile(path, 2 << 20) == content; };
  for (u64 index = 0;; ++index) {
    removePath(there / "moved");
    createFolders((here / inner).parent_path());
    replaceFile(here / inner, {asBytes(content)});
    try {
      const FileFault fault(index);
      moveDurably(here / "moved", there / "moved");
      break;
    } catch (const FileError&) {
      CHECK(isWhole((fs::exists(there / "moved") ? there : here) / inner));
      CHECK(!fs::exists(there / "moved.tmp"));
    }
  }
  CHECK(isWhole(there / inner));
  CHECK(listFolder(here.path()).empty());
}

}  // namespace
}  // namespace gpuowl
