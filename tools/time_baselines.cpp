// Usage: time_baselines gmp|clfft P,P,...
// Prints, as CSV, what a Lucas-Lehmer iteration takes with a general library: for tools/compare_speed.py.
#include <clFFT.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>
#include <set>

#include "engine/gmp_engine.h"
#include "engine/lengths.h"
#include "engine/timing.h"
#include "engine/words.h"
#include "opencl/program.h"
#include "opencl/queue.h"
#include "work/text.h"

namespace gpuowl {

namespace {

// The data are weighted words, taken as complex points for the transform. A weight is negated where its
// word has the larger of the two sizes.
constexpr std::string_view baselineKernels = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

double2 times(double2 a, double2 b) { return (double2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
double2 conjugate(double2 a) { return (double2)(a.x, -a.y); }

// Squares the spectrum of the real words, which points k and -k of the complex transform hold together.
kernel void squarePairs(global double2* data, uint points) {
  const uint k = get_global_id(0), mirror = k == 0 ? 0 : points - k;
  if (2 * k > points) return;
  const double2 a = data[k], b = data[mirror], odd = (a - conjugate(b)) / 2;
  const double turn = 2.0 * k / points;
  const double2 correction = times(times(odd, odd), (double2)(1 + cospi(turn), -sinpi(turn)));
  data[k] = times(a, a) - correction;
  data[mirror] = times(b, b) - conjugate(correction);
}

double carryWord(double word, double weight, uint smallBits, long* carry) {
  const uint bits = smallBits + (weight < 0);
  const long value = (long)rint(word / fabs(weight)) + *carry;
  *carry = (value + (1L << (bits - 1))) >> bits;
  return (value - (*carry << bits)) * fabs(weight);
}

// Unweights, rounds, carries and weights a run of four words, and returns the carry out of it.
long carryRun(global double4* data, double4 weights, uint smallBits, long carry) {
  double4 run = *data;
  run.x = carryWord(run.x, weights.x, smallBits, &carry);
  run.y = carryWord(run.y, weights.y, smallBits, &carry);
  run.z = carryWord(run.z, weights.z, smallBits, &carry);
  run.w = carryWord(run.w, weights.w, smallBits, &carry);
  *data = run;
  return carry;
}

kernel void carryRuns(global double4* data, global const double4* weights, global long* carries, uint smallBits) {
  const uint run = get_global_id(0);
  carries[(run + 1) % (uint)get_global_size(0)] = carryRun(data + run, weights[run], smallBits, run == 0 ? -2 : 0);
}

kernel void joinRuns(global double4* data, global const double4* weights, global long* carries, uint smallBits) {
  const uint run = get_global_id(0);
  const double4 weight = weights[run];
  const long left = carryRun(data + run, weight, smallBits, carries[run]);
  if (left != 0) data[run].w += ldexp(left * fabs(weight.w), (int)smallBits + (weight.w < 0));
}
)";

void requireSuccess(clfftStatus status) {
  if (status != CLFFT_SUCCESS) throw RunError(fmt::format("clFFT failed with {}", static_cast<int>(status)));
}

// A squaring in the manner of clLucas: the library's transforms, with kernels between them.
class ClfftSquaring {
 public:
  ClfftSquaring(const Device& device, const cl::Program& program, u32 exponent, u32 length)
      : exponent_(exponent),
        context_(contextFor(device)),
        queue_(context_),
        weights_(length),
        squarePairs_(program, "squarePairs"),
        carryRuns_(program, "carryRuns"),
        joinRuns_(program, "joinRuns") {
    for (u32 word = 0; word < length; ++word) {
      const u64 phase = (length - u64{word} * exponent % length) % length;
      weights_[word] = std::exp2(static_cast<double>(phase) / length) * (phase < exponent % length ? -1 : 1);
    }
    const size_t points = length / 2;
    cl_command_queue commands = queue_.commands()();
    // clFFT aborts if two threads compile a kernel that their plans share.
    static std::mutex baking;
    const std::scoped_lock lock(baking);
    requireSuccess(clfftCreateDefaultPlan(&plan_, context_(), CLFFT_1D, &points));
    requireSuccess(clfftSetPlanPrecision(plan_, CLFFT_DOUBLE));
    requireSuccess(clfftBakePlan(plan_, 1, &commands, nullptr, nullptr));
  }
  ClfftSquaring(const ClfftSquaring&) = delete;
  ClfftSquaring& operator=(const ClfftSquaring&) = delete;
  ~ClfftSquaring() { clfftDestroyPlan(&plan_); }

  void write(const Residue& value) {
    std::vector<u64> words(length());
    toWords<u64>(value, words);
    std::vector<double> weighted(length());
    for (u32 word = 0; word < length(); ++word) {
      const i64 plain = static_cast<i64>(words[word]) / storedWordFactor;
      weighted[word] = static_cast<double>(plain) * std::abs(weights_[word]);
    }
    data_ = cl::Buffer(context_, weighted.begin(), weighted.end(), false);
    deviceWeights_ = cl::Buffer(context_, weights_.begin(), weights_.end(), true);
    carries_ = cl::Buffer(context_, CL_MEM_READ_WRITE, length() / 4 * sizeof(i64));
    setArguments(squarePairs_, data_, length() / 2);
    setArguments(carryRuns_, data_, deviceWeights_, carries_, exponent_ / length());
    setArguments(joinRuns_, data_, deviceWeights_, carries_, exponent_ / length());
  }

  void iterate(u32 count) {
    constexpr u32 groupSize = 128;
    const u32 groups = length() / 4 / groupSize;
    const auto launch = [&](const cl::Kernel& kernel, u32 groupCount) {
      queue_.commands().enqueueNDRangeKernel(kernel, 0, groupCount * groupSize, groupSize);
    };
    for (u32 step = 0; step < count; ++step) {
      transform(CLFFT_FORWARD);
      launch(squarePairs_, groups + 1);
      transform(CLFFT_BACKWARD);
      launch(carryRuns_, groups);
      launch(joinRuns_, groups);
    }
    queue_.commands().finish();
  }

  Residue read() {
    std::vector<double> weighted(length());
    queue_.read(data_, weighted.data(), length() * sizeof(double));
    std::vector<u64> words(length());
    for (u32 word = 0; word < length(); ++word) {
      words[word] =
          static_cast<u64>(std::llround(weighted[word] / std::abs(weights_[word]))) * storedWordFactor;
    }
    return fromWords<u64>(exponent_, words).value_or(Residue(exponent_, 0));
  }

  u32 length() const { return weights_.size(); }

 private:
  void transform(clfftDirection direction) {
    cl_command_queue commands = queue_.commands()();
    requireSuccess(clfftEnqueueTransform(plan_, direction, 1, &commands, 0, nullptr, nullptr, &data_(),
                                         nullptr, nullptr));
  }

  u32 exponent_;
  cl::Context context_;
  Queue queue_;
  std::vector<double> weights_;
  cl::Kernel squarePairs_, carryRuns_, joinRuns_;
  cl::Buffer data_, deviceWeights_, carries_;
  clfftPlanHandle plan_ = 0;
};

// The second iteration starts from what the first one's carry left.
constexpr u32 checkedIterations = 2;

Residue exactResult(u32 exponent) {
  const std::unique_ptr<Engine> engine = makeGmpEngine(exponent);
  engine->write(0, Residue::random(exponent, 1));
  engine->squareMinusTwo(0, checkedIterations, 0);
  return engine->read(0).get().value;
}

constexpr double timingSeconds = 0.3;

void timeGmp(const std::vector<u32>& exponents) {
  for (const u32 exponent : exponents) {
    const std::unique_ptr<Engine> engine = makeGmpEngine(exponent);
    engine->write(0, Residue::random(exponent, 1));
    fmt::print("{},,{:.1f}\n", exponent, timeIterations(*engine, timingSeconds).microseconds);
  }
}

// clFFT is less accurate than our transform and fastest at powers of two, so it gets a choice of lengths.
std::set<u32> lengthsToTry(u32 exponent) {
  const u32 shortest = shortestLengthFor(exponent, NumberType::fp64);
  return {shortest,
          shortestLengthFor(
              std::min(largestExponent({NumberType::fp64, shortest}) + 1, largestSupportedExponent()),
              NumberType::fp64),
          std::bit_ceil(shortest)};
}

void timeClfft(const std::vector<u32>& exponents) {
  clfftSetupData setup;
  requireSuccess(clfftInitSetupData(&setup));
  requireSuccess(clfftSetup(&setup));
  const Device device = defaultDevice();
  const cl::Program program = buildProgram(device, {std::string(baselineKernels), {}, ""}).handle;

  // All the slow work of the host is done, on many threads, before anything is timed.
  std::map<u32, std::future<Residue>> expected;
  std::map<u32, std::vector<std::future<std::unique_ptr<ClfftSquaring>>>> candidates;
  for (const u32 exponent : exponents) {
    expected[exponent] = std::async(std::launch::async, exactResult, exponent);
    for (const u32 length : lengthsToTry(exponent)) {
      candidates[exponent].push_back(std::async(std::launch::async, [&, exponent, length] {
        return std::make_unique<ClfftSquaring>(device, program, exponent, length);
      }));
    }
  }
  for (const u32 exponent : exponents) {
    expected[exponent].wait();
    for (const auto& candidate : candidates[exponent]) candidate.wait();
  }

  for (const u32 exponent : exponents) {
    const Residue exact = expected[exponent].get();
    std::map<double, u32> lengthByTime;
    for (auto& candidate : candidates[exponent]) {
      try {
        const std::unique_ptr<ClfftSquaring> squaring = candidate.get();
        squaring->write(Residue::random(exponent, 1));
        squaring->iterate(checkedIterations);
        if (squaring->read() != exact) throw RunError("wrong residue at " + formatLength(squaring->length()));
        const auto iterate = [&](u32 count) { squaring->iterate(count); };
        lengthByTime[timeRepetitions(iterate, timingSeconds).microseconds] = squaring->length();
      } catch (const RunError& error) {
        fmt::print(stderr, "{}: one length dropped: {}\n", exponent, error.what());
      }
    }
    if (lengthByTime.empty()) continue;
    const auto [microseconds, length] = *lengthByTime.begin();
    fmt::print("{},{},{:.1f}\n", exponent, formatLength(length), microseconds);
  }
  requireSuccess(clfftTeardown());
}

void timeBaseline(const std::vector<std::string>& arguments) {
  if (arguments.size() != 2 || (arguments[0] != "gmp" && arguments[0] != "clfft")) {
    throw InputError("usage: time_baselines gmp|clfft P,P,...");
  }
  std::vector<u32> exponents;
  for (const std::string_view text : splitAtCommas(arguments[1])) {
    exponents.push_back(parseWholeNumber(text, "an exponent"));
    requireUsable(exponents.back(), 0);
  }
  fmt::print("exponent,length,microseconds\n");
  withOpenCl([&] { (arguments[0] == "gmp" ? timeGmp : timeClfft)(exponents); });
}

}  // namespace

}  // namespace gpuowl

int main(int argumentCount, char** arguments) try {
  gpuowl::timeBaseline({arguments + 1, arguments + argumentCount});
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
