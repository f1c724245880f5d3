#include "jobs/tf/level.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gpuowl {

Level::Level(u32 exponent, u32 bits) : exponent_(exponent), bits_(bits) {
  const mpz_class twice = mpz_class(exponent) * 2;
  firstK_ = ((mpz_class(1) << (bits - 1)) + twice - 1) / twice;
  const mpz_class bound = bits < exponent ? mpz_class(mpz_class(1) << bits) : (mpz_class(1) << exponent) - 1;
  lastK_ = (bound - 2) / twice;
  for (u32 residue = 0; residue < classModulus; ++residue) {
    const u64 q = u64{2} * exponent * residue + 1;
    if ((q % 8 == 1 || q % 8 == 7) && std::gcd(q, u64{classModulus}) == 1) residues_.push_back(residue);
  }
}

Level Level::narrowed(const mpz_class& firstK, const mpz_class& lastK) const {
  Level part = *this;
  part.firstK_ = std::max(firstK_, firstK);
  part.lastK_ = std::min(lastK_, lastK);
  return part;
}

double Level::classLength() const {
  return empty() ? 0 : mpz_class(lastK_ - firstK_ + 1).get_d() / classModulus;
}

double Level::fractionDone(const LevelPosition& position) const {
  if (empty()) return 1;
  const auto classes = std::ranges::lower_bound(residues_, position.residue) - residues_.begin();
  return (static_cast<double>(classes) + std::min(position.done.get_d() / classLength(), 1.0)) /
         static_cast<double>(residues_.size());
}

std::optional<Stretch> Level::next(LevelPosition& position, u32 longest) const {
  const auto firstResidue = static_cast<u32>(mpz_fdiv_ui(firstK_.get_mpz_t(), classModulus));
  for (; !position.finished(); position = {position.residue + 1, 0}) {
    if (!std::ranges::binary_search(residues_, position.residue)) continue;
    const mpz_class k = firstK_ + (position.residue + classModulus - firstResidue) % classModulus +
                        position.done * classModulus;
    if (k > lastK_) continue;
    const mpz_class left = (lastK_ - k) / classModulus + 1;
    const u32 length = left < longest ? static_cast<u32>(left.get_ui()) : longest;
    position.done += length;
    return Stretch{k * exponent_ * 2 + 1, length};
  }
  return std::nullopt;
}

double ghzDays(u32 exponent, u32 bits) {
  return std::ldexp(0.016968 * 1680 / exponent, static_cast<int>(bits) - 48);
}

mpz_class fromWord64(u64 value) {
  return (mpz_class(static_cast<u32>(value >> 32)) << 32) + static_cast<u32>(value);
}

u64 lowWord64(const mpz_class& value) {
  return static_cast<u64>(mpz_class(value >> 32).get_ui()) << 32 | static_cast<u32>(value.get_ui());
}

}  // namespace gpuowl
