// Where a run begins: at the test's own checkpoint, at another program's save, or at the starting value.
#pragma once

#include <optional>

#include "base/log.h"
#include "primality/job.h"
#include "store/checkpoint_folder.h"

namespace gpuowl {

// The file that holds a Cert job's starting value.
std::filesystem::path certFile(const Job& job, const TestSettings& settings);
std::filesystem::path proofPointFolder(const CheckpointFolder& folder);

// A checkpoint with both its residues; nothing after a stop. Throws InputError where the job or the settings
// conflict with what is saved.
std::optional<Checkpoint> findOrigin(const Job& job, const TestSettings& settings, const TestHooks& hooks,
                                     CheckpointFolder& folder, const Log& log);

}  // namespace gpuowl
