// -bench: the speed of an iteration, and how near it comes to what the device can do.
#pragma once

#include <filesystem>

#include "measure/settings.h"

namespace gpuowl {

// Logs the figures, and writes them to `csvFile` unless that is empty. Throws RunError at a wrong residue.
void bench(OpenClBackend& backend, const MeasureSettings& settings, const std::filesystem::path& csvFile,
           const Log& log);

}  // namespace gpuowl
