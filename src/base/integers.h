// Short names for the fixed-width integers.
#pragma once

#include <cstdint>

namespace gpuowl {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

}  // namespace gpuowl
