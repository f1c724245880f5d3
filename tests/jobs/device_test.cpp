// The tests' loop on the real kernels. What does not depend on them is tested with GMP's arithmetic.
#include "engine/lengths.h"
#include "engine/opencl_backend.h"
#include "jobs/prp/proof.h"
#include "jobs/rig.h"
#include "support/catch.h"
#include "support/test_device.h"

namespace gpuowl {
namespace {

struct DeviceRig : Rig {
  DeviceRig(TestKind kind, u32 exponent) : Rig(kind, exponent), openCl(testDevice(), {}, log) {
    backend = &openCl;
  }

  // Through the checkpoint, so that the whole residue is compared.
  void requireTerm(u32 iteration) const {
    const Checkpoint saved = parseCheckpoint(readFile(listFolder(testFolder()).back(), 1 << 20));
    REQUIRE(saved.current.iteration == iteration);
    CHECK(saved.current.residue->value() == lucasLehmerTerm(job->exponent(), iteration));
  }

  OpenClBackend openCl;
};

constexpr u32 deviceExponent = 10'007;

TEST_CASE("faults injected on the device are undone, early, midway and at the last iteration") {
  const u64 right = lucasLehmerRes64(deviceExponent);
  for (const Fault::Kind kind : {Fault::Kind::zero, Fault::Kind::two, Fault::Kind::nan, Fault::Kind::stall}) {
    CAPTURE(kind);
    DeviceRig rig(TestKind::lucasLehmer, deviceExponent);
    rig.settings.choices.twin = TwinMode::never;
    rig.settings.choices.saveStep = 1001;
    for (const u32 iteration : {1U, 5000U, deviceExponent - 2}) rig.inject(kind, iteration);
    const Answer outcome = rig.finish();
    CHECK(outcome.res64 == right);
    CHECK(outcome.errors.total() + outcome.errors.stall == 3);
  }
}

TEST_CASE("the device gives the same residues at every shift, on either path and as a twin") {
  for (const u32 shift : {0U, 1U, 4321U, deviceExponent - 1}) {
    CAPTURE(shift);
    DeviceRig rig(TestKind::lucasLehmer, deviceExponent);
    rig.settings.shift = shift;
    rig.runFor(101);
    rig.settings.engine.legacy = true;
    rig.settings.choices.twin = TwinMode::always;
    rig.inject(Fault::Kind::flip, 150, 12'345 + shift);
    rig.runFor(100);
    rig.requireTerm(201);
    CHECK(rig.errors() == ErrorCounts{.mismatch = 1});
  }
}

TEST_CASE("PRP on the device catches a flip in its last iteration, and proves its result") {
  DeviceRig rig(TestKind::prp, deviceExponent);
  rig.settings.choices.proofPower = 4;
  rig.inject(Fault::Kind::flip, deviceExponent, 777);
  rig.runFor(9000);
  const Answer outcome = rig.finish();
  CHECK(outcome.res64 == fermatRes64(deviceExponent));
  CHECK(outcome.errors == ErrorCounts{.gerbicz = 1});
  CHECK(verifyProofFile(rig.folder / "proof/10007-4.proof", rig.bench(), {}, rig.log));
}

TEST_CASE("a test goes on at another FFT length") {
  DeviceRig rig(TestKind::lucasLehmer, deviceExponent);
  rig.runFor(101);
  rig.settings.engine.length = 1024;
  rig.runFor(100);
  rig.requireTerm(201);
  CHECK(rig.logged("FFT: " + formatLength(1024)));
}

constexpr Transform rashTransform{NumberType::fp64, 8 << 10};

// Starts every exponent on one FFT, even past what a user may ask for.
class RashBackend : public OpenClBackend {
 public:
  using OpenClBackend::OpenClBackend;

  std::unique_ptr<Engine> create(u32 exponent, EngineChoice choice) override {
    if (choice.length != 0) return OpenClBackend::create(exponent, choice);
    return makeDeviceEngine(device(), plans(primeAtMost(largestExponent(rashTransform)), {}).front(),
                            exponent, target(false), {});
  }
};

TEST_CASE("real round-off repeats, even where it is rare, and so leads to a longer FFT and not to a twin") {
  u32 grown = 0;
  for (u32 exponent = largestExponent(rashTransform) + 2400; grown < 2; exponent += 400) {
    while (!isPrime(exponent)) ++exponent;
    CAPTURE(exponent);
    DeviceRig rig(TestKind::lucasLehmer, exponent);
    RashBackend rash(testDevice(), {}, rig.log);
    rig.backend = &rash;
    rig.settings.shift = 1234;
    rig.settings.choices.saveStep = 101;
    rig.runFor(1000);
    rig.requireTerm(1000);
    const ErrorCounts errors = rig.errors();
    if (errors.total() == 0) continue;
    ++grown;
    CHECK(errors == ErrorCounts{.roundOff = 1, .repeated = 1});
    CHECK_FALSE(rig.logged("twin"));
  }
}

}  // namespace
}  // namespace gpuowl
