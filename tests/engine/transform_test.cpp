// The parts below the engine, each against an independent reference: clFFT, MPFR and exact integers.
#include <clFFT.h>
#include <mpfr.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/lengths.h"
#include "engine/passes.h"
#include "engine/plans.h"
#include "engine/roots.h"
#include "engine/words.h"
#include "support/catch.h"

namespace gpuowl {
namespace {

std::vector<Pair> transformByClfft(std::vector<Pair> points) {
  const cl::Context context = contextFor(testDevice());
  cl::CommandQueue queue(context);
  cl::Buffer buffer(queue, points.begin(), points.end(), false);
  clfftSetupData setup;
  clfftInitSetupData(&setup);
  REQUIRE(clfftSetup(&setup) == CLFFT_SUCCESS);
  clfftPlanHandle handle = 0;
  const size_t count = points.size();
  REQUIRE(clfftCreateDefaultPlan(&handle, context(), CLFFT_1D, &count) == CLFFT_SUCCESS);
  clfftSetPlanPrecision(handle, CLFFT_DOUBLE);
  REQUIRE(clfftEnqueueTransform(handle, CLFFT_FORWARD, 1, &queue(), 0, nullptr, nullptr, &buffer(), nullptr,
                                nullptr) == CLFFT_SUCCESS);
  cl::copy(queue, buffer, points.begin(), points.end());
  clfftDestroyPlan(&handle);
  clfftTeardown();
  return points;
}

// The largest distance from one of `points` to the nearest of `others` or their conjugates. The kernels
// keep the frequencies in an order of their own, some conjugated and some twice.
double largestDistance(const std::vector<Pair>& points, const std::vector<Pair>& others) {
  double largest = 0;
  for (const Pair& point : points) {
    double nearest = INFINITY;
    for (const Pair& other : others) {
      nearest =
          std::min(nearest, std::abs(point.x - other.x) + std::abs(std::abs(point.y) - std::abs(other.y)));
    }
    largest = std::max(largest, nearest);
  }
  return largest;
}

double plainWord(u32 stored) { return static_cast<i32>(stored) / static_cast<double>(storedWordFactor); }

template <typename Function>
double roundedByMpfr(u32 argument, Function function) {
  MPFR_DECL_INIT(number, 200);
  mpfr_set_ui(number, argument, MPFR_RNDN);
  function(number);
  return mpfr_get_d(number, MPFR_RNDN);
}

}  // namespace

TEST_CASE("the weighted transform has the values that clFFT gives") {
  const Plan plan = planOf(shortestPlan);
  const u32 length = plan.transform.length;
  const u32 exponent = primeAtMost(length * 19);
  std::vector<u32> words(length);
  toWords<u32>(Residue::random(exponent, 1), words);

  Passes passes(testDevice(), plan, exponent, testTarget(), false, nullptr);
  const cl::Buffer buffer = passes.makeWords();
  const cl::Buffer spectrum = passes.makeSpectrum();
  passes.queue().write(buffer, words.data(), length * sizeof(u32));
  passes.load(buffer);
  passes.keep(spectrum);
  std::vector<Pair> ours(plan.dataBytes / sizeof(Pair));
  passes.queue().read(spectrum, ours.data(), plan.dataBytes);

  const auto weighted = [&](u64 word) {
    return plainWord(words[word]) *
           std::exp2(static_cast<double>((length - word * exponent % length) % length) / length);
  };
  std::vector<Pair> points;
  for (u32 word = 0; word < length; word += 2) points.push_back({weighted(word), weighted(word + 1)});
  const std::vector<Pair> reference = transformByClfft(points);
  const double tolerance = std::sqrt(length) * (1 << 19) * 1e-14;
  CHECK(largestDistance(ours, reference) < tolerance);
  CHECK(largestDistance(reference, ours) < tolerance);
}

TEST_CASE("the kernels' size of every word of every length is the exact one") {
  // A thread takes the longest run, whose phase it also finds in the most steps that are not exact.
  const std::string preamble =
      "#define PTX 0\n#define WORD_BYTES 4\n#define WORDS (uint)(16 * get_global_size(0))\n";
  const std::string check = R"(
    kernel void countWrongSizes(ulong4 bits, global uint* wrong) {
      const Modulus modulus = asModulus(bits);
      const uint first = 16 * get_global_id(0), step = modulus.exponent % WORDS;
      uint phase = (WORDS - first * modulus.exponent % WORDS) % WORDS;
      uint radix = WORDS >> (31 - clz(WORDS & -WORDS));
      while (2 * radix <= 32) radix *= 2;
      const uint stride = WORDS / radix;
      const uint stepped = runPhase(modulus, first % stride) - first / stride * phaseOver(modulus, stride);
      for (uint i = 0; i < 16; ++i) {
        const bool large = phase < step;
        if (isLarge(modulus, runPhase(modulus, first), i) != large) atomic_inc(wrong);
        if (isLarge(modulus, stepped, i) != large) atomic_inc(wrong);
        phase += (large ? WORDS : 0) - step;
      }
    })";
  const std::string text =
      ProgramSource{preamble, {"cl/device/vendor.cl", "cl/shape/words.cl"}, ""}.text() + check;
  cl::Kernel kernel(buildProgram(testDevice(), {text, {}, ""}).handle, "countWrongSizes");
  const cl::Context context = contextFor(testDevice());
  Queue queue(context);
  u32 wrong = 0;
  const cl::Buffer counter(context, CL_MEM_COPY_HOST_PTR, sizeof wrong, &wrong);
  for (const u32 length : lengthsOf(NumberType::fp64)) {
    setArguments(kernel, KernelModulus(primeAtMost(largestExponent({NumberType::fp64, length})), length, {}),
                 counter);
    queue.launch(kernel, length / 16 / 32, 32);
    queue.read(counter, &wrong, sizeof wrong);
    CAPTURE(length);
    REQUIRE(wrong == 0);
  }
}

TEST_CASE("roots are those of MPFR, rounded once") {
  const u32 count = GENERATE(1, 12, 256, 15 << 21);
  const UnitRoots roots(count);
  const RootsOfTwo rootsOfTwo(count);
  std::mt19937 random(count);
  for (u32 trial = 0; trial < 500; ++trial) {
    const u32 step = trial < 8 ? count / 8 * trial : random() % count;
    const Pair root = roots.cosineSine(step);
    REQUIRE(root.x == roundedByMpfr(step, [&](mpfr_ptr x) { mpfr_cosu(x, x, count, MPFR_RNDN); }));
    REQUIRE(root.y == roundedByMpfr(step, [&](mpfr_ptr x) { mpfr_sinu(x, x, count, MPFR_RNDN); }));
    const Pair twiddle = roots.cosineTangent(step);
    REQUIRE(std::abs(twiddle.x * twiddle.y - root.y) < 3e-16);
    REQUIRE(rootsOfTwo.at(step) == roundedByMpfr(step, [&](mpfr_ptr x) {
              mpfr_div_ui(x, x, count, MPFR_RNDN);
              mpfr_exp2(x, x, MPFR_RNDN);
            }));
  }
}

TEST_CASE("the words of a long residue, which several threads make, add up to it") {
  std::vector<u32> words(7 << 19);
  const Residue value = Residue::random(primeAtMost(7 * words.size()), 1);
  toWords<u32>(value, words);
  CHECK((fromWords<u32>(value.exponent(), words) == value));
}

TEMPLATE_TEST_CASE("words are balanced, add up to their residue, and show any flipped bit", "", u32, u64) {
  constexpr u32 bits = 8 * sizeof(TestType);
  const u32 length = GENERATE(64, 96, 512);
  const u32 exponent = primeAtMost(length * (bits == 32 ? GENERATE(7, 16, 22) : GENERATE(16, 35)));
  const auto bitOf = [&](u64 word) { return static_cast<u32>(divideUp(word * exponent, length)); };
  std::vector<TestType> words(length);
  for (const Residue& value :
       {Residue::random(exponent, length), Residue(exponent, 0), Residue(exponent, -1)}) {
    toWords<TestType>(value, words);
    mpz_class sum;
    for (u32 word = 0; word < length; ++word) {
      const i64 plain =
          static_cast<i64>(static_cast<std::make_signed_t<TestType>>(words[word])) / storedWordFactor;
      REQUIRE(std::abs(plain) <= i64{1} << (bitOf(word + 1) - bitOf(word) - 1));
      sum += mpz_class(static_cast<double>(plain)) << bitOf(word);
    }
    CHECK((Residue(exponent, sum) == value));
    CHECK((fromWords<TestType>(exponent, words) == value));
    words.back() -= TestType{storedWordFactor} << 21;
    CHECK((fromWords<TestType>(exponent, words) ==
           value - Residue(exponent, mpz_class(1) << (21 + bitOf(length - 1)))));
    for (u32 bit = 0; bit < bits; ++bit) {
      words[bit % length] ^= TestType{1} << bit;
      CHECK(!fromWords<TestType>(exponent, words));
      words[bit % length] ^= TestType{1} << bit;
    }
  }
}

}  // namespace gpuowl
