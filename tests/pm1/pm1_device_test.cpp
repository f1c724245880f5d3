// P-1 on the OpenCL device, with each number type, and through kills of the program.
#include <fmt/core.h>

#include "engine/convolver.h"
#include "engine/lengths.h"
#include "engine/opencl_backend.h"
#include "engine/plans.h"
#include "jobs/pm1/stage_one.h"
#include "pm1/rig.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/work_folder.h"

namespace gpuowl::pm1 {

namespace {

u32 bitsOfStageOne(u32 exponent, u32 b1) {
  return static_cast<u32>(mpz_sizeinbase(stageOnePower(exponent, b1).get_mpz_t(), 2));
}

// The product of the sums.
Reading convolveRandomly(Engine& engine, u32 targetCount, u32 reach) {
  const u32 valueCount = targetCount + 2 * reach;
  const std::unique_ptr<Convolver> convolver = engine.convolver(0, valueCount + reach + 1);
  std::vector<Engine::Operand> operands(valueCount + reach + 1);
  engine.write(1, Residue::random(engine.exponent(), 1));
  for (u32 operand = 0; operand < operands.size(); ++operand) {
    engine.square(1, 1);
    engine.prepare(operands[operand] = operand, 1);
  }
  operands[valueCount - 1] = Convolver::zero;
  const std::span all(operands);
  convolver->convolve(all.first(targetCount), all.subspan(valueCount), all.first(valueCount));
  engine.write(0, Residue(engine.exponent(), 1));
  for (const Engine::Operand target : all.first(targetCount)) {
    convolver->carry(target);
    engine.multiplyByOperand(0, target, std::nullopt);
  }
  return engine.read(0).get();
}

}  // namespace

TEST_CASE("a convolution agrees with GMP's, at the largest exponent that allows its reach") {
  constexpr const char* threePassDoubles =
      "columns 4.4 tile 2 threads 8x1 ahead 0, middle 2, rows 4.4 threads 8x1 ahead 0, panel 32, halves "
      "separate";
  const auto [text, targetCount, reach] =
      GENERATE_COPY(table<const char*, u32, u32>({{threePassDoubles, 192, 60},
                                                  {threePassDoubles, 1, 1},
                                                  {threePassDoubles, 9, 12},
                                                  {shortestIntegerPlan, 25, 30}}));
  const Plan plan = planOf(text);
  u32 exponent = largestExponent(plan.transform);
  while (!allowsReach(exponent, plan.transform, reach) || !isPrime(exponent)) --exponent;
  const Reading reading = convolveRandomly(*engineFor(plan, exponent), targetCount, reach);
  CAPTURE(text, exponent, reach, reading.roundOff);
  CHECK(reading.healthy());
  CHECK((reading.value == convolveRandomly(*makeGmpEngine(exponent), targetCount, reach).value));
}

TEST_CASE("each number type and method finds a factor at its least bounds, through a fault in each stage") {
  static const Target target = findTarget(7, smallestFftExponent, 700, 1500);
  static OpenClBackend backend(testDevice(), {}, Log::toMemory());
  const auto [exponent, factor, bounds] = target;
  const u32 bits = bitsOfStageOne(exponent, bounds.b1);
  Rig rig;
  rig.backend = &backend;
  rig.settings.engine.type = GENERATE(NumberType::fp64, NumberType::integer);
  const Method method = GENERATE(Method::pairing, Method::polynomial);
  rig.settings.of<Settings>().method = method;
  CAPTURE(exponent, bounds.b1, bounds.b2, *rig.settings.engine.type, method);

  const Json clean = rig.run(exponent, bounds);
  CHECK(hasFactor(clean, factor));
  CHECK(rig.errors.is_null());
  CHECK(rig.logged(method == Method::pairing ? "by pairing" : "by a polynomial"));
  CHECK(hasFactor(rig.run(exponent, {bounds.b2, bounds.b2}), factor));
  CHECK(!hasFactor(rig.run(exponent, {bounds.b2 - 1, bounds.b2 - 1}), factor));

  rig.settings.injections = {{{Fault::Kind::flip, 77}, bits / 2}, {{Fault::Kind::flip, 77}, bits + 1}};
  CHECK(rig.run(exponent, bounds) == clean);
  CHECK(rig.errors == Json{{"gerbicz", 1}, {"Mismatch", 1}});
}

TEST_CASE("kills in each stage and in the GCD change no result") {
  static const Target target = findTarget(5, 5000, 2000, 4000);
  const auto [exponent, factor, bounds] = target;
  const std::string method = GENERATE("pairing", "polynomial");
  const WorkFolder folder;
  folder.write("worktodo.txt",
               fmt::format("Pminus1={},1,2,{},-1,{},300000\n", someId, exponent, bounds.b2 - 1));
  const std::vector<std::string> flags = {"-stage2",  method, "-savetime", "0.002",
                                          "-logstep", "500",  "-maxAlloc", "0.06"};
  for (const char* moment : {" P1 1000 ", " P1 2500 ", "P2 from", " us/it", " us/it", "the GCD that ends"}) {
    RunningProgram program(folder.path(), flags);
    program.waitForOutput(moment);
    program.kill();
    program.wait();
  }
  CHECK(runProgram(folder.path(), flags).exitCode == 0);
  CAPTURE(folder.read("gpuowl.log"));
  CHECK(countOf(folder.read("gpuowl.log"), "P-1 resumes") >= 2);
  REQUIRE(folder.results().size() == 1);
  CHECK(hasFactor(folder.results()[0], factor));
  CHECK(folder.read("worktodo.txt").empty());
}

}  // namespace gpuowl::pm1
