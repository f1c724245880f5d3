// The folder that holds the files of an exponent's jobs. It belongs to one worker at a time, and every
// change to a job's files goes through it, so that a worker that has lost it changes nothing.
#pragma once

#include <filesystem>
#include <functional>
#include <initializer_list>
#include <mutex>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/system.h"

namespace gpuowl {

// Another worker has taken the job over. It is no RunError: nothing has failed, and nothing may be saved.
struct ClaimLost : std::exception {};

// A worker's right to the folder among machines, which the system's own lock need not reach.
struct FolderClaim {
  std::function<bool()> held = [] { return true; };  // may throw FileError
  bool takenOver = false;  // from a holder that may be only suspended, and so still have the system's lock
};

// For use from any thread. All that changes a file throws ClaimLost or FileError.
class JobFolder {
 public:
  // Creates and locks `name` in the work folder, or throws ExponentBusy.
  JobFolder(std::filesystem::path workFolder, const std::string& name, FolderClaim claim = {});
  JobFolder(const JobFolder&) = delete;
  JobFolder& operator=(const JobFolder&) = delete;
  // Removes the folder if it is empty.
  ~JobFolder();

  static bool isLocked(const std::filesystem::path& folder);

  const std::filesystem::path& workFolder() const { return workFolder_; }
  const std::filesystem::path& path() const { return path_; }

  // Also makes and locks the folder again if it has gone.
  void requireOurs();
  // Whole or not at all, and durably; the file's folder is created if need be.
  void write(const std::filesystem::path& file, std::initializer_list<Bytes> parts);
  void move(const std::filesystem::path& from, const std::filesystem::path& to);
  // A link to a folder is the user's: it stays, and that folder is emptied.
  void remove(const std::filesystem::path& path);
  // Moves a file into kept/`name`/ of the work folder, replacing nothing there.
  void keep(const std::filesystem::path& file, const std::string& name);
  std::filesystem::path keptFolder(const std::string& name) const { return workFolder_ / "kept" / name; }

 private:
  std::filesystem::path workFolder_;
  std::filesystem::path path_;
  FolderClaim claim_;
  std::mutex mutex_;
  std::optional<File> lock_;
};

}  // namespace gpuowl
