#include "base/version.h"

#include "commit.h"

namespace gpuowl {

std::string_view programVersion() { return GPUOWL_VERSION "-independent"; }

std::string_view programCommit() { return GPUOWL_COMMIT; }

}  // namespace gpuowl
