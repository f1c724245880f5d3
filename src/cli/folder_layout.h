// Tells whose folder this is, and so which queues there are and where their results go (docs/switching.md).
#pragma once

#include "cli/options.h"

namespace gpuowl {

// Fills in options.queues, and from the other programs' ini files what the flags leave open. Changes no file.
// Throws InputError for a folder that could be read two ways.
void applyFolderLayout(Options& options);

// Logs the other programs' saves beside the queues that no line will continue.
void nameForeignWork(const std::vector<QueueSettings>& queues, Kinds kinds, const Log& log);

}  // namespace gpuowl
