#include "engine/butterfly.h"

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

// Calls visit(factor, stride, blocks, blocks that have twiddles of their own) for each level.
template <typename Visit>
void forEachLevel(u32 radix, Visit visit) {
  for (u32 blocks = 1; blocks < radix;) {
    const u32 factor = levelFactor(radix, blocks);
    visit(factor, radix / blocks / factor, blocks, factor == 2 && blocks > 1 ? blocks / 2 : blocks);
    blocks *= factor;
  }
}

}  // namespace

bool isRadix(u32 number) { return number >= 2 && number <= largestRadix && levelFactor(number, 1) != 0; }

std::vector<TwiddleTerm> twiddleTerms(u32 radix) {
  std::vector<TwiddleTerm> terms;
  forEachLevel(radix, [&](u32 factor, u32 stride, u32 /*blocks*/, u32 distinct) {
    for (u32 block = 0; block < distinct; ++block) {
      for (u32 point = 1; point < factor; ++point) terms.push_back({stride * point, block});
    }
  });
  return terms;
}

u32 operationCount(u32 radix, bool twisted) {
  u32 count = 0;
  forEachLevel(radix, [&](u32 factor, u32 stride, u32 blocks, u32 distinct) {
    const u32 pairs = factor / 2;
    const u32 plain = factor == 2 ? 4 : pairs * (8 + 4 * pairs);
    const u32 twiddling = factor == 2 ? 2 : 6 * pairs;
    count += stride * (blocks * plain + (twisted ? blocks : blocks - blocks / distinct) * twiddling);
  });
  return count;
}

}  // namespace gpuowl
