// Stands in for src/factor until its bodies are there.
#include "base/errors.h"
#include "factor/factor_search.h"
#include "factor/self_test.h"

namespace gpuowl {

struct FactorSearch::Parts {};
[[gnu::weak]] void requireRunnable(const FactorJob&) { throw InputError("trial factoring is not built yet"); }
[[gnu::weak]] FactorSearch::FactorSearch(FactorJob, FactorSettings, Log&) {}
[[gnu::weak]] FactorSearch::~FactorSearch() = default;
[[gnu::weak]] std::optional<FactorOutcome> FactorSearch::run(const FactorHooks&) { return {}; }
[[gnu::weak]] void FactorSearch::retire() {}
[[gnu::weak]] std::vector<FactorSummary> summariseFactorSearches(const std::filesystem::path&) { return {}; }
[[gnu::weak]] bool selfTestFactoring(const Device&, const std::string&, bool, Log&) { return false; }

}  // namespace gpuowl
