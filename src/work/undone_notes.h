// Why lines of a queue were left undone, kept beside it for -status: worktodo.undone, one JSON object.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace gpuowl {

// By the job's name.
using UndoneNotes = std::map<std::string, std::string>;

// Empty if there are none, or they cannot be read.
UndoneNotes readUndoneNotes(const std::filesystem::path& queueFile);
// The caller holds the queue's lock. Without notes there is no file. A failure does no harm, and is passed
// over.
void writeUndoneNotes(const std::filesystem::path& queueFile, const UndoneNotes& notes);

}  // namespace gpuowl
