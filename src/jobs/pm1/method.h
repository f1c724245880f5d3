// The two ways to do stage 2.
#pragma once

namespace gpuowl::pm1 {

enum class Method { pairing, polynomial };

}  // namespace gpuowl::pm1
