// The kinds of work that the program does.
#pragma once

#include <filesystem>

#include "work/assignment.h"

namespace gpuowl {

Kinds allKinds();

// The test that a checkpoint, or another program's save, belongs to. Throws InputError.
JobPointer jobSavedIn(const std::filesystem::path& file);

}  // namespace gpuowl
