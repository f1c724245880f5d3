#include "base/version.h"

namespace gpuowl {

std::string_view programVersion() { return GPUOWL_VERSION "-independent"; }

}  // namespace gpuowl
