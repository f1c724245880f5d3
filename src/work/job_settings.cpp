#include "work/job_settings.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <utility>

#include "base/errors.h"

namespace gpuowl {

Injection parseInjection(std::string_view text) {
  using Kind = Fault::Kind;
  static constexpr std::array<std::pair<std::string_view, Kind>, 6> kinds = {{{"flip@", Kind::flip},
                                                                              {"zero@", Kind::zero},
                                                                              {"two@", Kind::two},
                                                                              {"nan@", Kind::nan},
                                                                              {"stall@", Kind::stall},
                                                                              {"memory@", Kind::memory}}};
  const char* last = text.data() + text.size();
  for (const auto& [prefix, kind] : kinds) {
    if (!text.starts_with(prefix)) continue;
    Injection injection{{kind}};
    auto parsed = std::from_chars(text.data() + prefix.size(), last, injection.iteration);
    injection.fault.seed = injection.iteration;
    if (parsed.ec == std::errc() && parsed.ptr != last && *parsed.ptr == ':') {
      parsed = std::from_chars(parsed.ptr + 1, last, injection.fault.seed);
    }
    if (parsed.ec == std::errc() && parsed.ptr == last) return injection;
  }
  throw InputError(
      fmt::format("-inject takes KIND@ITERATION[:SEED], with KIND one of flip, zero, two, nan, stall and "
                  "memory, not '{}'",
                  text));
}

std::optional<std::string_view> JobSettings::unsafeSetting() const {
  if (!injections.empty()) return "-inject";
  if (compilerOptions.find("NO_ERR") != std::string::npos) return "-DNO_ERR";
  for (const std::string_view option :
       {"INJECT_", "-cl-unsafe-math-optimizations", "-cl-fast-relaxed-math", "-cl-finite-math-only",
        "-cl-mad-enable", "-cl-no-signed-zeros", "-cl-single-precision-constant"}) {
    if (compilerOptions.find(option) != std::string::npos) return option;
  }
  return std::nullopt;
}

}  // namespace gpuowl
