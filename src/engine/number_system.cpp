#include "engine/number_system.h"

#include "engine/double/fft_system.h"
#include "engine/tree/tree_system.h"

namespace gpuowl {

const NumberSystem& numberSystem(NumberType type) {
  static const FftSystem doubles;
  static const TreeSystem integers;
  const std::array<const NumberSystem*, numberTypes.size()> systems{&doubles, &integers};
  return *systems.at(static_cast<size_t>(type));
}

std::optional<Plan> parsePlan(std::string_view text) {
  for (const NumberType type : numberTypes) {
    if (auto plan = numberSystem(type).parse(text)) return plan;
  }
  return std::nullopt;
}

}  // namespace gpuowl
