#include "jobs/pm1/chance.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace gpuowl::pm1 {

namespace {

constexpr size_t pointsPerUnit = 128;
// Beyond this rho is below 10^-14.
constexpr size_t largestU = 13;

// By the trapezium rule on u rho(u) = the integral of rho from u-1 to u. Its terms are all positive, so that
// small values keep their precision.
std::vector<double> tabulateRho() {
  std::vector<double> rho(pointsPerUnit + 1, 1);
  while (rho.size() <= largestU * pointsPerUnit) {
    const auto unitBefore = rho.end() - pointsPerUnit;
    const double area = std::accumulate(unitBefore + 1, rho.end(), *unitBefore / 2);
    rho.push_back(area / (static_cast<double>(rho.size()) - 0.5));
  }
  return rho;
}

// By the midpoint rule.
template <typename Function>
double integral(double from, double to, int parts, Function function) {
  if (to <= from) return 0;
  const double width = (to - from) / parts;
  double sum = 0;
  for (int part = 0; part < parts; ++part) sum += function(from + (part + 0.5) * width);
  return sum * width;
}

}  // namespace

double dickmanRho(double u) {
  static const std::vector<double> rho = tabulateRho();
  if (u <= 1) return 1;
  if (u >= largestU) return 0;
  const double place = u * pointsPerUnit;
  const auto below = static_cast<size_t>(place);
  return std::lerp(rho[below], rho[below + 1], place - static_cast<double>(below));
}

// 1/b factors of b bits are expected. With k = B1^u and B2 = B1^v, stage 1 finds one with the chance rho(u),
// and stage 2 if k has a prime B1^t, for t up to v, and a smooth rest.
double chanceOfFactor(u32 exponent, double factoredBits, Bounds bounds) {
  const double knownBits = std::log2(2.0 * exponent);
  const double smoothBits = std::log2(bounds.b1);
  const double v = std::log2(bounds.b2) / smoothBits;
  const auto foundPerBit = [&](double bits) {
    const double u = (bits - knownBits) / smoothBits;
    const auto withPrime = [&](double t) { return dickmanRho(u - t) / t; };
    return (dickmanRho(u) + integral(1, std::min(u, v), 12, withPrime)) / bits;
  };
  const double from = std::max(factoredBits, knownBits);
  // Each further unit of u makes a factor about ten times rarer.
  const double to = std::min(from + (v + 5) * smoothBits, exponent / 2.0);
  return -std::expm1(-integral(from, to, 200, foundPerBit));
}

}  // namespace gpuowl::pm1
