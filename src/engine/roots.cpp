#include "engine/roots.h"

#include <mpfr.h>

#include <cmath>

namespace gpuowl {

namespace {

Wide normalised(double high, double low) {
  const double sum = high + low;
  const double taken = sum - high;
  return {sum, (high - (sum - taken)) + (low - taken)};
}

Wide operator+(Wide a, Wide b) {
  const Wide sum = normalised(a.high, b.high);
  return normalised(sum.high, sum.low + (a.low + b.low));
}

Wide operator-(Wide a) { return {-a.high, -a.low}; }

Wide operator*(Wide a, Wide b) {
  const double product = a.high * b.high;
  return normalised(product, std::fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high));
}

double roundedQuotient(Wide a, double divisor) {
  const double estimate = a.high / divisor;
  return estimate + (std::fma(-estimate, divisor, a.high) + a.low) / divisor;
}

// `function` replaces an MPFR number, which starts as `argument`, by its value.
template <typename Function>
Wide evaluateWide(u32 argument, Function function) {
  MPFR_DECL_INIT(number, 128);
  mpfr_set_ui(number, argument, MPFR_RNDN);
  function(number);
  const double high = mpfr_get_d(number, MPFR_RNDN);
  mpfr_sub_d(number, number, high, MPFR_RNDN);
  return {high, mpfr_get_d(number, MPFR_RNDN)};
}

// So that value(step) is the product of fine[step % fine.size()] and coarse[step / fine.size()].
template <typename Entry, typename Value>
void fillFactorTables(std::vector<Entry>& fine, std::vector<Entry>& coarse, u32 count, Value value) {
  const u32 spacing = static_cast<u32>(std::sqrt(count)) + 1;
  for (u32 step = 0; step < spacing; ++step) fine.push_back(value(step));
  for (u32 step = 0; step < count; step += spacing) coarse.push_back(value(step));
  mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
}

}  // namespace

UnitRoots::UnitRoots(u32 count) : count_(count) {
  fillFactorTables(fine_, coarse_, count, [count](u32 step) {
    return Root{evaluateWide(step, [count](mpfr_ptr x) { mpfr_cosu(x, x, count, MPFR_RNDN); }),
                evaluateWide(step, [count](mpfr_ptr x) { mpfr_sinu(x, x, count, MPFR_RNDN); })};
  });
}

UnitRoots::Root UnitRoots::at(u64 step) const {
  step %= count_;
  const Root& a = fine_[step % fine_.size()];
  const Root& b = coarse_[step / fine_.size()];
  Root root{a.cosine * b.cosine + -(a.sine * b.sine), a.sine * b.cosine + a.cosine * b.sine};
  if (4 * step % count_ == 0) (2 * step % count_ == 0 ? root.sine : root.cosine) = {};
  return root;
}

Pair UnitRoots::cosineSine(u64 step, double divisor) const {
  const Root root = at(step);
  return {roundedQuotient(root.cosine, divisor), roundedQuotient(root.sine, divisor)};
}

Pair UnitRoots::cosineTangent(u64 step) const {
  const Root root = at(step);
  const double cosine = root.cosine.high != 0 ? root.cosine.high : 0x1p-200;
  return {cosine, roundedQuotient(root.sine, cosine)};
}

RootsOfTwo::RootsOfTwo(u32 count) {
  fillFactorTables(fine_, coarse_, count, [count](u32 step) {
    return evaluateWide(step, [count](mpfr_ptr x) {
      mpfr_div_ui(x, x, count, MPFR_RNDN);
      mpfr_exp2(x, x, MPFR_RNDN);
    });
  });
}

double RootsOfTwo::at(u32 step) const {
  return (fine_[step % fine_.size()] * coarse_[step / fine_.size()]).high;
}

}  // namespace gpuowl
