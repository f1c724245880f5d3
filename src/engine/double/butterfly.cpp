#include "engine/double/butterfly.h"

namespace gpuowl {

namespace {

// 0 if no prime up to 13 divides what is left.
u32 levelFactor(u32 radix, u32 blocks) {
  const u32 rest = radix / blocks;
  if (blocks == 1 && rest % 2 == 0) return 2;
  for (const u32 prime : {13, 11, 7, 5, 3, 2}) {
    if (rest % prime == 0) return prime;
  }
  return 0;
}

}  // namespace

bool isRadix(u32 number) { return number >= 2 && number <= largestRadix && levelFactor(number, 1) != 0; }

std::vector<ButterflyLevel> butterflyLevels(u32 radix) {
  std::vector<ButterflyLevel> levels;
  for (u32 blocks = 1, twiddles = 0; blocks < radix;) {
    const u32 factor = levelFactor(radix, blocks);
    const u32 distinct = factor == 2 && blocks > 1 ? blocks / 2 : blocks;
    levels.push_back({factor, blocks, distinct, twiddles});
    twiddles += distinct * (factor - 1);
    blocks *= factor;
  }
  return levels;
}

std::vector<TwiddleTerm> twiddleTerms(u32 radix) {
  std::vector<TwiddleTerm> terms;
  for (const ButterflyLevel& level : butterflyLevels(radix)) {
    const u32 stride = radix / level.blocks / level.factor;
    for (u32 block = 0; block < level.distinct; ++block) {
      for (u32 point = 1; point < level.factor; ++point) terms.push_back({stride * point, block});
    }
  }
  return terms;
}

u32 operationCount(u32 radix, bool twisted) {
  u32 count = 0;
  for (const ButterflyLevel& level : butterflyLevels(radix)) {
    const u32 pairs = level.factor / 2;
    const u32 plain = level.factor == 2 ? 4 : pairs * (8 + 4 * pairs);
    const u32 twiddling = level.factor == 2 ? 2 : 6 * pairs;
    const u32 butterflies = radix / level.factor;
    count += butterflies * plain +
             (twisted ? butterflies : butterflies - butterflies / level.distinct) * twiddling;
  }
  return count;
}

}  // namespace gpuowl
