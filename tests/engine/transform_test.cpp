// The parts below the engine, each against an independent reference: clFFT, MPFR and exact integers.
#include <clFFT.h>
#include <mpfr.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/fft_kernels.h"
#include "engine/lengths.h"
#include "engine/plans.h"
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

template <typename Function>
double roundedByMpfr(u32 argument, Function function) {
  MPFR_DECL_INIT(number, 200);
  mpfr_set_ui(number, argument, MPFR_RNDN);
  function(number);
  return mpfr_get_d(number, MPFR_RNDN);
}

}  // namespace

TEST_CASE("the weighted transform has the values that clFFT gives") {
  const Plan plan = Plan::parse(GENERATE(shortestPlan, halvedPlan)).value();
  const u32 length = plan.length();
  const u32 exponent = primeAtMost(length * 19);
  std::vector<i32> words(length);
  toWords(Residue::random(exponent, 1), words);

  FftKernels kernels(testDevice(), plan, exponent, testTarget(), false);
  const cl::Buffer buffer = kernels.makeWords();
  kernels.queue().write(buffer, words.data(), length * sizeof(i32));
  kernels.startMultiplication(buffer, buffer);
  std::vector<Pair> ours(size_t{2} * plan.storedRows() * plan.width());
  kernels.queue().read(kernels.spectrum(), ours.data(), ours.size() * sizeof(Pair));

  const auto weighted = [&](u64 word) {
    return words[word] *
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
  // A thread takes the longest run.
  const std::string preamble =
      "#define PTX 0\n#define TILE 8\n#define CARRY_DEPTH 1\n#define WEIGHT_EXPONENT 0\n"
      "#define INVERSE_WEIGHT_EXPONENT 0\n#define WORDS (uint)(16 * get_global_size(0))\n";
  const std::string check = R"(
    kernel void countWrongSizes(ulong4 bits, global uint* wrong) {
      const Modulus modulus = asModulus(bits);
      const uint first = 16 * get_global_id(0), step = modulus.exponent % WORDS;
      uint phase = (WORDS - first * modulus.exponent % WORDS) % WORDS;
      for (uint i = 0; i < 16; ++i) {
        const bool large = phase < step;
        if (isLarge(modulus, runPhase(modulus, first), i) != large) atomic_inc(wrong);
        phase += (large ? WORDS : 0) - step;
      }
    })";
  const std::string text = ProgramSource{preamble, {"cl/vendor.cl", "cl/words.cl"}, ""}.text() + check;
  cl::Kernel kernel(buildProgram(testDevice(), {text, {}, ""}).handle, "countWrongSizes");
  const cl::Context context = contextFor(testDevice());
  Queue queue(context);
  u32 wrong = 0;
  const cl::Buffer counter(context, CL_MEM_COPY_HOST_PTR, sizeof wrong, &wrong);
  for (const u32 length : fftLengths()) {
    setArguments(kernel, KernelModulus(primeAtMost(largestExponent(length)), length), counter);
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

TEST_CASE("words are balanced, and add up to their residue") {
  const u32 length = GENERATE(64, 96, 512);
  const u32 exponent = primeAtMost(length * GENERATE(7, 16, 22));
  const auto bitOf = [&](u64 word) { return static_cast<u32>(divideUp(word * exponent, length)); };
  std::vector<i32> words(length);
  for (const Residue& value :
       {Residue::random(exponent, length), Residue(exponent, 0), Residue(exponent, -1)}) {
    toWords(value, words);
    mpz_class sum;
    for (u32 word = 0; word < length; ++word) {
      REQUIRE(std::abs(words[word]) <= 1 << (bitOf(word + 1) - bitOf(word) - 1));
      sum += mpz_class(words[word]) << bitOf(word);
    }
    CHECK((Residue(exponent, sum) == value));
    CHECK((fromWords(exponent, words) == value));
    words.back() -= INT32_MAX / 2;
    CHECK((fromWords(exponent, words) ==
           value - Residue(exponent, mpz_class(INT32_MAX / 2) << bitOf(length - 1))));
  }
}

}  // namespace gpuowl
