// Short names for the fixed-width integers, and division that rounds up.
#pragma once

#include <cstdint>
#include <type_traits>

namespace gpuowl {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

template <typename Integer>
constexpr Integer divideUp(Integer dividend, std::type_identity_t<Integer> divisor) {
  return dividend / divisor + (dividend % divisor != 0 ? 1 : 0);
}

}  // namespace gpuowl
