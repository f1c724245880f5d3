#include "opencl/program.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "base/embedded.h"

namespace gpuowl {
namespace {

// As the log would otherwise show each line end as an escape.
std::string onOneLine(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return text;
}

Program compile(const cl::Program& program, const Device& device, const std::string& options, bool cached) {
  const cl::Device handle(device.id);
  try {
    program.build(handle, options.c_str());
  } catch (const cl::BuildError& error) {
    const std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(handle);
    throw BuildError(device, error.err() == CL_INVALID_BUILD_OPTIONS
                                 ? "the options '" + options + "' are not valid\n" + log
                                 : log);
  }
  return {program, program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(handle), cached};
}

// Nothing if the driver does not take the binary.
std::optional<Program> fromBinary(const Device& device, const std::vector<u8>& binary,
                                  const std::string& options) {
  try {
    return compile(cl::Program(contextFor(device), {cl::Device(device.id)}, {binary}), device, options, true);
  } catch (const cl::Error&) {
    return std::nullopt;
  } catch (const BuildError&) {
    return std::nullopt;
  }
}

}  // namespace

std::string ProgramSource::text() const {
  std::string joined = preamble;
  for (const std::string& file : files) {
    joined += "\n#line 1 \"" + file + "\"\n";
    joined += embeddedFile(file);
  }
  return joined;
}

BuildError::BuildError(const Device& device, std::string compilerLog)
    : RunError("the kernels do not compile for " + device.name + ": " + onOneLine(compilerLog)),
      log(std::move(compilerLog)) {}

cl::Context contextFor(const Device& device) {
  static std::mutex mutex;
  // Never destroyed: at exit the driver may be gone before the contexts are.
  static auto& contexts = *new std::map<cl_device_id, cl::Context>;
  const std::scoped_lock lock(mutex);
  return withOpenCl([&] { return contexts.try_emplace(device.id, cl::Device(device.id)).first->second; });
}

Program buildProgram(const Device& device, const ProgramSource& source, const ProgramCache& cache) {
  return withOpenCl([&] {
    const std::string text = source.text();
    // Mesa optimises only after Clang. Structures that Clang has inlined then stay in memory, which makes
    // the kernels huge and slow.
    const std::string options = device.isRusticl ? source.options + " -disable-llvm-passes" : source.options;
    const std::string key =
        device.name + '\0' + device.vendor + '\0' + device.driver + '\0' + options + '\0' + text;
    if (const auto binary = cache.load(key)) {
      if (auto program = fromBinary(device, *binary, options)) return *std::move(program);
    }
    Program program = compile(cl::Program(contextFor(device), text), device, options, false);
    if (!cache.folder.empty()) cache.store(key, program.handle.getInfo<CL_PROGRAM_BINARIES>().at(0));
    return program;
  });
}

Program buildProgram(const Device& device, const ProgramSource& source) {
  return buildProgram(device, source, device.isPocl ? ProgramCache{} : ProgramCache::forUser());
}

}  // namespace gpuowl
