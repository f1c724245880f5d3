#include "primality/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "engine/lengths.h"
#include "primality/proof_points.h"
#include "primality/prp_verdict.h"

namespace gpuowl {

u32 totalIterations(const Job& job) {
  if (job.kind == TestKind::lucasLehmer) return job.exponent - 2;
  return job.kind == TestKind::prp ? job.exponent : job.squarings;
}

Injection parseInjection(std::string_view text) {
  using Kind = Fault::Kind;
  static constexpr std::array<std::pair<std::string_view, Kind>, 5> kinds = {{{"flip@", Kind::flip},
                                                                              {"zero@", Kind::zero},
                                                                              {"two@", Kind::two},
                                                                              {"nan@", Kind::nan},
                                                                              {"stall@", Kind::stall}}};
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
  throw InputError(fmt::format(
      "-inject takes KIND@ITERATION[:SEED], with KIND one of flip, zero, two, nan and stall, not '{}'",
      text));
}

std::optional<std::string_view> unsafeSetting(const TestSettings& settings) {
  if (!settings.injections.empty()) return "-inject";
  if (settings.compilerOptions.find("NO_ERR") != std::string::npos) return "-DNO_ERR";
  for (const std::string_view option :
       {"-cl-unsafe-math-optimizations", "-cl-fast-relaxed-math", "-cl-finite-math-only", "-cl-mad-enable",
        "-cl-no-signed-zeros", "-cl-single-precision-constant"}) {
    if (settings.compilerOptions.find(option) != std::string::npos) return option;
  }
  return std::nullopt;
}

void requireRunnable(const Job& job, const TestSettings& settings) {
  requireUsable(job.exponent, settings.engine.length);
  if (job.kind != TestKind::lucasLehmer && job.exponent == 2) {
    throw InputError("2^2-1 is 3, the base of the PRP test itself; use -ll 2");
  }
  if (job.kind == TestKind::cert && (job.squarings == 0 || job.squarings > job.exponent)) {
    throw InputError(fmt::format("a Cert job takes 1 to {} squarings, not {}", job.exponent, job.squarings));
  }
  if (job.kind != TestKind::prp && !job.factors.empty())
    throw InputError("only a PRP test can take known factors");
  requireTrueFactors(job.exponent, job.factors);

  if (const auto setting = unsafeSetting(settings); setting && job.assigned) {
    throw InputError(fmt::format("{} is refused for work that carries an assignment ID", *setting));
  }
  if (settings.shift && *settings.shift >= job.exponent) {
    throw InputError(fmt::format("-shift {} must be below the exponent {}", *settings.shift, job.exponent));
  }
  if (settings.proofPower && *settings.proofPower > largestProofPower) {
    throw InputError(fmt::format("-proof takes 0 to {}, not {}", largestProofPower, *settings.proofPower));
  }
  if (settings.logStep == 0) throw InputError("-logstep must be at least 1");
  if (settings.checkpointsKept == 0) throw InputError("-save must be at least 1");
  for (const Injection& injection : settings.injections) {
    if (injection.iteration == 0 || injection.iteration > totalIterations(job)) {
      throw InputError(fmt::format("-inject names iteration {}, but this test runs from 1 to {}",
                                   injection.iteration, totalIterations(job)));
    }
  }
}

}  // namespace gpuowl
