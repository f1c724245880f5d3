#include "engine/kernel_set.h"

#include <future>

namespace gpuowl {

KernelSet::KernelSet(Device device, Plan plan, Recipe recipe, KernelTarget target, Observer observer)
    : device_(std::move(device)),
      plan_(std::move(plan)),
      recipe_(std::move(recipe)),
      target_(std::move(target)),
      observer_(std::move(observer)) {
  compile(squaringKernels(plan_, target_));
}

cl::Kernel& KernelSet::get(const std::string& name, const Groups& groups, bool mayTriple) {
  if (!kernels_.contains({name, mayTriple})) compile({{groups, {name}, mayTriple}});
  return kernels_.at({name, mayTriple});
}

void KernelSet::compile(const std::vector<KernelGroup>& programs) {
  std::vector<ProgramSource> sources;
  std::vector<std::future<Program>> builds;
  for (const KernelGroup& kernels : programs) {
    sources.push_back(kernelSource(plan_, recipe_, target_, kernels));
    builds.push_back(std::async(std::launch::async,
                                [this, source = sources.back()] { return buildProgram(device_, source); }));
  }
  for (size_t index = 0; index < programs.size(); ++index) {
    const Program program = builds[index].get();
    const KernelGroup& kernels = programs[index];
    if (observer_) observer_(kernels.names.front(), sources[index], program.log);
    for (const std::string& name : kernels.names)
      kernels_[{name, kernels.mayTriple}] = {program.handle, name.c_str()};
  }
}

}  // namespace gpuowl
