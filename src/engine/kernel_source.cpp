#include "engine/kernel_source.h"

#include <algorithm>

#include "engine/preamble.h"

namespace gpuowl {

// With PTX one kernel takes every step; see cl/shape/columns.cl.
std::string columnKernel(const Plan& plan, const KernelTarget& target, bool fromWords, bool toWords) {
  if (target.ptx != 0) return plan.launches == Launches::resident ? "iterate" : "passColumns";
  return fromWords ? (toWords ? "finishWords" : "wordsToColumns")
                   : (toWords ? "columnsToWords" : "carryColumns");
}

std::vector<KernelGroup> squaringKernels(const Plan& plan, const KernelTarget& target) {
  const bool resident = plan.launches == Launches::resident;
  if (target.ptx != 0 && resident) return {{plan.columns, {"iterate"}}};
  KernelGroup rows{plan.rows, {"squareRows"}};
  if (plan.middle.count != 0) rows.names.insert(rows.names.end(), {"middleForward", "middleBack"});
  if (target.ptx != 0) return {rows, {plan.columns, {"passColumns"}}};
  KernelGroup columns{plan.columns, {"columnsToWords", "wordsToColumns"}};
  columns.names.emplace_back(resident                           ? "iterate"
                             : plan.launches == Launches::fused ? "carryColumns"
                                                                : "finishWords");
  return {rows, columns};
}

ProgramSource kernelSource(const Plan& plan, const Recipe& recipe, const KernelTarget& target,
                           const KernelGroup& kernels) {
  ProgramSource source{recipe.preamble, {"cl/device/vendor.cl"}, target.compilerOptions};
  Preamble preamble(source.preamble);
  preamble.define("PTX", target.ptx)
      .define("PTX_VERSION", target.ptxVersion)
      .define("WORDS", plan.transform.length)
      .define("WORD_BYTES", numberSystem(plan.transform.type).wordBytes())
      .define("HEIGHT", plan.height)
      .define("RUN_WORDS", plan.transform.length / plan.height / plan.columns.count)
      .define("COLUMN_THREADS", plan.columns.threads)
      .define("ROW_THREADS", plan.rows.threads)
      .define("MIDDLE_THREADS", plan.middle.threads)
      .define("COMPUTE_UNITS", target.computeUnits)
      .define("RESIDENT", plan.launches == Launches::resident ? 1 : 0)
      .define("RESIDENT_GROUPS", plan.residentGroups(target.computeUnits))
      .define("CARRY_SLOTS", plan.carrySlots(target.computeUnits))
      .define("MAY_TRIPLE", kernels.mayTriple ? 1 : 0);
  for (const std::string& name : kernels.names) preamble.define("WITH_" + name, 1);

  std::vector<std::string>& files = source.files;
  if (needsDoubles(plan.transform.type)) files.emplace_back("cl/device/doubles.cl");
  files.insert(files.end(), {"cl/device/waiting.cl", "cl/shape/words.cl", "cl/shape/tiles.cl",
                             "cl/shape/carries.cl", "cl/shape/convolution.cl"});
  files.insert(files.end(), recipe.files.begin(), recipe.files.end());
  files.emplace_back("cl/shape/columns.cl");
  if (plan.launches == Launches::resident) files.emplace_back("cl/number/double/resident.cl");
  if (target.ptx != 0)
    source.options += fmt::format(" -cl-nv-maxrregcount={}", kernels.groups.registerLimit());
  return source;
}

}  // namespace gpuowl
