// Usage: write_kernels FOLDER
// Writes the kernels that follow from the limits of several cards, for tools/check-targets: each program as
// FOLDER/TARGET_ARITHMETIC_SIZE_KERNEL.cl, with its compiler options in a comment on the first line.
#include <fmt/core.h>

#include "base/files.h"
#include "base/residue.h"
#include "engine/kernel_source.h"
#include "engine/lengths.h"
#include "jobs/tf/searcher.h"

namespace gpuowl {

namespace {

// As the drivers of an RTX 2080, 3090, 4090 and 5090, a Radeon VII, an MI210, an RX 6900 XT and 7900 XTX, and
// an Arc A770 describe them.
std::vector<Device> targetDevices() {
  const auto card = [](const char* name, u32 capability, u32 computeUnits, bool hasDouble = true) {
    const bool nvidia = capability != 0;
    return Device{.name = name,
                  .vendor = "",
                  .driver = "580",
                  .uid = "",
                  .pci = "",
                  .isGpu = true,
                  .isNvidia = nvidia,
                  .computeCapability = capability,
                  .hasDouble = hasDouble,
                  .computeUnits = computeUnits,
                  .largestGroup = nvidia ? 1024U : 256U,
                  .localMemory = (nvidia ? 48U : 64U) << 10};
  };
  return {card("sm75", 75, 46),    card("sm86", 86, 82),   card("sm89", 89, 128),
          card("sm120", 120, 170), card("gfx906", 0, 60),  card("gfx90a", 0, 104),
          card("gfx1030", 0, 40),  card("gfx1100", 0, 48), card("dg2", 0, 512, false)};
}

void writeKernelsOf(const Device& device, const std::filesystem::path& folder) {
  const auto write = [&](const std::string& name, const ProgramSource& source) {
    replaceFile(folder / fmt::format("{}_{}.cl", device.name, name),
                {asBytes(fmt::format("//{}\n{}", source.options, source.text()))});
  };
  // No offline compiler takes more local memory than is stated.
  const Reliance reliance = std::min(mostReliance(device), Reliance::assembly);
  const KernelTarget target = targetOf(device, reliance);
  for (const NumberType type : {NumberType::fp64, NumberType::integer}) {
    if (needsDoubles(type) && !device.hasDouble) continue;
    for (const u32 length : {2 << 20, 4 << 20, 8 << 20}) {
      const Plan plan = numberSystem(type).candidates(length, limitsOf(device, reliance), 1).at(0);
      const Recipe recipe = numberSystem(type).recipe(plan, primeAtMost(largestExponent(plan.transform)));
      for (KernelGroup kernels : squaringKernels(plan, target)) {
        // The others run once for each reading, and do a part of what this one does.
        if (kernels.names.back() == "carryColumns") kernels.names = {kernels.names.back()};
        write(fmt::format("{}_{}_{}", nameOf(type), formatLength(length), kernels.names.front()),
              kernelSource(plan, recipe, target, kernels));
      }
    }
  }
  constexpr u32 bits = 77;
  for (const Arithmetic arithmetic : usableArithmetics(device, bits)) {
    write(fmt::format("{}_{}bits_factoring", arithmetic == Arithmetic::integer ? "integer" : "fp64", bits),
          searchSource({device, arithmetic}, bits));
  }
}

}  // namespace

}  // namespace gpuowl

int main(int argumentCount, char** arguments) try {
  const std::filesystem::path folder = argumentCount > 1 ? arguments[1] : ".";
  gpuowl::createFolders(folder);
  for (const gpuowl::Device& device : gpuowl::targetDevices()) gpuowl::writeKernelsOf(device, folder);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
