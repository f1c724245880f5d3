#include "work/work_kind.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "store/job_folder.h"
#include "work/text.h"

namespace gpuowl {

namespace fs = std::filesystem;

std::string SavedJob::name() const {
  if (job) return job->name();
  return kind.empty() ? folderName : fmt::format("{} {}", kind, folderName);
}

void requireRunnable(const Assignment& assignment, const JobSettings& settings) {
  assignment.job->requireRunnable(settings);
  if (const auto setting = settings.unsafeSetting(); setting && !assignment.id.empty()) {
    throw InputError(fmt::format("{} is refused for work that carries an assignment ID", *setting));
  }
}

void refuseIdForUnsafeState(const TaskSite& site) {
  if (site.id.empty()) return;
  throw InputError(fmt::format(
      "its saved state ran with -inject or unsafe compiler options, and cannot serve an assignment. "
      "Move '{}' away to start again",
      site.folder.path().string()));
}

std::vector<SavedJob> savedJobs(const fs::path& workFolder, const std::string& folderName, Kinds kinds) {
  const fs::path folder = workFolder / folderName;
  std::vector<SavedJob> jobs;
  try {
    for (const WorkKind* const kind : kinds) {
      for (SavedJob& saved : kind->saved(folder)) jobs.emplace_back(std::move(saved)).kind = kind->name();
    }
  } catch (const FileError& error) {
    jobs.push_back({.problem = error.what()});
  }
  const bool running = !jobs.empty() && JobFolder::isLocked(folder);
  for (SavedJob& saved : jobs) {
    saved.folderName = folderName;
    saved.running = running;
    if (!saved.job || saved.job->folderName() == folderName) continue;
    saved.problem = fmt::format("'{}' holds a checkpoint of {}", folder.string(), saved.job->name());
    saved.job = nullptr;
    saved.finished = false;
  }
  return jobs;
}

std::vector<SavedJob> savedJobs(const fs::path& workFolder, Kinds kinds) {
  std::vector<std::pair<u32, std::string>> folders;
  for (const fs::path& path : listFolder(workFolder)) {
    const std::string name = path.filename().string();
    const std::optional<u32> exponent = toNumber<u32>(name.substr(0, name.find('-')));
    std::error_code ignored;
    if (exponent && fs::is_directory(path, ignored)) folders.emplace_back(*exponent, name);
  }
  std::ranges::sort(folders);
  std::vector<SavedJob> jobs;
  for (const auto& folder : folders) {
    std::ranges::move(savedJobs(workFolder, folder.second, kinds), std::back_inserter(jobs));
  }
  return jobs;
}

}  // namespace gpuowl
