// The tests' entry point. Under Catch2 version 2 it also counts skips, as version 3 does by itself.
#define CATCH_CONFIG_RUNNER
#include "support/catch.h"

#if __has_include(<catch2/catch_all.hpp>)

int main(int argumentCount, char** arguments) { return Catch::Session().run(argumentCount, arguments); }

#else

#include <set>

namespace {

std::set<std::string> skippedCases;
size_t caseCount = 0;

struct CaseCounter : Catch::TestEventListenerBase {
  using TestEventListenerBase::TestEventListenerBase;
  void testRunEnded(const Catch::TestRunStats& run) override { caseCount = run.totals.testCases.total(); }
};

}  // namespace

CATCH_REGISTER_LISTENER(CaseCounter)

void gpuowl::skipTestCase(const std::string& reason) {
  const std::string name = Catch::getResultCapture().getCurrentTestName();
  skippedCases.insert(name);
  Catch::cout() << "SKIPPED: " << name << ": " << reason << std::endl;
  // Catch2 takes this for the end of a case whose outcome is already counted.
  throw Catch::TestFailureException();
}

int main(int argumentCount, char** arguments) {
  // The number of failures, which Catch2 returns, could equal the code for a skip.
  if (Catch::Session().run(argumentCount, arguments) != 0) return 1;
  if (skippedCases.empty()) return 0;
  Catch::cout() << skippedCases.size() << " of those " << caseCount << " test cases skipped" << std::endl;
  return skippedCases.size() == caseCount ? 4 : 0;
}

#endif
