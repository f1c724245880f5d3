// The checkpoints of mfaktc and mfakto: one line of text (docs/importing.md).
#pragma once

#include "jobs/tf/search_file.h"
#include "work/work_kind.h"

namespace gpuowl {

// Those of the exponent in a work folder, whatever their range, and without our notes. Backups come last.
std::vector<std::filesystem::path> findMfaktcSaves(const std::filesystem::path& workFolder, u32 exponent);

// The range that a save covers. Throws InputError or FileError, with the cause.
FactorJob jobOfMfaktcSave(const std::filesystem::path& file);
// The job's state as of that save. It throws the same.
SearchState readMfaktcSave(const std::filesystem::path& file, const FactorJob& job);

// For Layout::mfaktc or Layout::mfakto.
ProgressNote mfaktcProgressNote(Layout layout, const FactorJob& job, const TaskProgress& progress);

}  // namespace gpuowl
