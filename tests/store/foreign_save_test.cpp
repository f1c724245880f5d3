#include "store/foreign_save.h"

#include "base/errors.h"
#include "base/files.h"
#include "engine/gmp_engine.h"
#include "jobs/prp/prp_import.h"
#include "support/catch.h"
#include "support/foreign_saves.h"
#include "support/temporary_folder.h"

namespace gpuowl {
namespace {

namespace fs = std::filesystem;

struct SampleSave {
  std::string program;
  std::vector<u8> bytes;
  u32 shift;
};

std::vector<SampleSave> lucasLehmerSamples(const Residue& residue, u32 iteration, u32 shift) {
  return {{"PRPLL", prpllLucasLehmerSave(residue, iteration), 0},
          {"PRPLL", olderPrpllLucasLehmerSave(residue, iteration), 0},
          {"gpuOwL 0.2", gpuowl02Save(residue, iteration, 4, residue.exponent() / 150 + 1), 0},
          {"CUDALucas", cudaLucasSave(residue, iteration, shift), shift},
          {"Prime95", prime95Save(residue, iteration, shift, 0), shift},
          {"Mlucas", mlucasSave(residue, iteration, shift), shift}};
}

// The message of the refusal, or nothing.
std::string importRefusal(Bytes bytes, u32 exponent) {
  try {
    parseForeignSave(bytes, exponent);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

bool refusalSays(Bytes bytes, u32 exponent, std::string_view text) {
  return importRefusal(bytes, exponent).find(text) != std::string::npos;
}

// The Gerbicz product and the residue at `iteration`.
std::pair<Residue, Residue> prpStateAt(u32 exponent, u32 iteration, u32 block) {
  Residue product(exponent, 1);
  Residue residue(exponent, 3);
  for (u32 done = 0; done < iteration; ++done) {
    if (done % block == 0) product = product * residue;
    residue = residue * residue;
  }
  return {product, residue};
}

TEST_CASE("Each program's Lucas-Lehmer save gives its residue, iteration and shift") {
  const u32 exponent = GENERATE(127, 1009, 1279, 9689);
  const u32 shift = GENERATE_COPY(0U, 1U, exponent - 1);
  for (const Residue& residue :
       {Residue::random(exponent, shift), Residue(exponent, 14), Residue(exponent, -2)}) {
    for (const SampleSave& sample : lucasLehmerSamples(residue, exponent - 2, shift)) {
      CAPTURE(exponent, shift, sample.program);
      const ForeignSave save = parseForeignSave(sample.bytes, exponent);
      CHECK(save.program == sample.program);
      CHECK(save.kind == TestKind::lucasLehmer);
      CHECK(save.iteration == exponent - 2);
      CHECK(save.shift == sample.shift);
      CHECK(save.data == residue);
    }
  }
}

TEST_CASE("Digits of gpuOwL 0.2 may be shorter than a bit") {
  const Residue residue = Residue::random(1009, 1);
  CHECK(parseForeignSave(gpuowl02Save(residue, 5, 32, 64), 0).data == residue);
}

TEST_CASE("A foreign save that is cut or changed never gives another residue") {
  const Residue residue = Residue::random(521, 2);
  for (const SampleSave& sample : lucasLehmerSamples(residue, 300, 77)) {
    CAPTURE(sample.program);
    const size_t lengthBeforeMlucas18 = sample.bytes.size() - 11;
    for (size_t length = 0; length < sample.bytes.size(); ++length) {
      if (sample.program == "Mlucas" && length == lengthBeforeMlucas18) continue;
      REQUIRE(!importRefusal(Bytes(sample.bytes).first(length), 521).empty());
    }
    for (size_t bit = 0; bit < 8 * sample.bytes.size(); ++bit) {
      std::vector<u8> changed = sample.bytes;
      changed[bit / 8] ^= 1 << bit % 8;
      if (!importRefusal(changed, 521).empty()) continue;
      const ForeignSave save = parseForeignSave(changed, 521);
      REQUIRE((save.exponent() != 521 || save.data == residue));
    }
  }
}

TEST_CASE("Impossible and unsupported foreign saves are refused by name") {
  const Residue residue = Residue::random(1009, 3);
  for (const SampleSave& sample : lucasLehmerSamples(residue, 1008, 0))
    CHECK(refusalSays(sample.bytes, 1009, "iteration"));
  for (const SampleSave& sample : lucasLehmerSamples(Residue::random(1011, 3), 5, 0))
    CHECK(refusalSays(sample.bytes, 1011, "not prime"));
  CHECK(refusalSays(cudaLucasSave(residue, 5, 1009), 1009, "shift"));
  CHECK(refusalSays(mlucasSave(residue, 5, 0), 0, "exponent"));
  CHECK(refusalSays(prpllPrpSave(residue, 300, 200, 1, 0), 1009, "block"));
  CHECK(refusalSays(prpllPrpSave(residue, 0, 0, 1, 0), 1009, "block"));
  CHECK(refusalSays(prpllPrpSave(Residue(1009, 0), 200, 200, 0, 0), 1009, "zero"));
  CHECK(refusalSays(asBytes("OWL PRP 9 1009 400 200 0123456789abcdef\n"), 1009, "not supported"));
  CHECK(refusalSays(joined({littleEndian(0x87f2a91b), residue.bytes()}), 1009, "PRP save of Prime95"));
  CHECK(refusalSays(asBytes("Test=1009\n"), 1009, "not a save"));
}

TEST_CASE("The errors that Prime95 has counted are kept") {
  const ErrorCounts errors =
      parseForeignSave(prime95Save(Residue::random(1009, 4), 9, 5, 0x01034520), 0).errors;
  CHECK(errors == ErrorCounts{.roundOff = 5, .repeated = 1, .invalid = 3, .stuck = 1, .jacobi = 2});
  for (u32 bit = 0; bit < 32; ++bit) {
    CHECK(parseForeignSave(prime95Save(Residue::random(1009, 4), 9, 5, 1U << bit), 0).errors.errorCode() ==
          1U << bit);
  }
}

TEST_CASE("The errors that Mlucas has counted are kept") {
  const std::vector<u8> save =
      joined({mlucasSave(Residue::random(1009, 4), 9, 5), littleEndian(3), littleEndian(2)});
  CHECK(parseForeignSave(save, 1009).errors == ErrorCounts{.roundOff = 3, .gerbicz = 2});
}

TEST_CASE("A foreign save's file gives its exponent, or must agree with the one asked for") {
  const TemporaryFolder folder;
  for (const SampleSave& sample : lucasLehmerSamples(Residue::random(1009, 5), 9, 5)) {
    replaceFile(folder / "p1009", {sample.bytes});
    CHECK(readForeignSave(folder / "p1009", 0).exponent() == 1009);
    CHECK_THROWS_AS(readForeignSave(folder / "p1009", 1279), InputError);
  }
  for (const char* name : {"1009-000000400.ll", "1009-000000600.ll"}) {
    replaceFile(folder / name, {prpllLucasLehmerSave(Residue::random(1009, 5), 400)});
  }
  CHECK(readForeignSave(folder / "1009-000000400.ll", 0).iteration == 400);
  CHECK_THROWS_AS(readForeignSave(folder / "1009-000000600.ll", 0), InputError);
  CHECK_THROWS_AS(readForeignSave(folder / "absent", 1009), InputError);
  CHECK_THROWS_AS(readForeignSave(folder.path(), 1009), InputError);
}

TEST_CASE("The residue of a PRP save is recovered from its Gerbicz product") {
  const u32 block = GENERATE(1, 200, 500, 1000);
  const u32 iteration = GENERATE(0, 2000);
  const auto state = prpStateAt(2203, iteration, block);
  const Residue& residue = state.second;
  GmpBackend backend;
  const Workbench bench{.backend = [&](EngineChoice, u32) -> Backend& { return backend; }};
  EngineHistory history;
  CheckedEngine engine(bench, 2203, {}, history, Log::toMemory());
  for (const auto write : {prpllPrpSave, gpuowl7PrpSave}) {
    const ForeignSave save = parseForeignSave(write(state.first, iteration, block, residue.res64(), 7), 0);
    CHECK(save.kind == TestKind::prp);
    CHECK(save.iteration == iteration);
    CHECK(save.errors.gerbicz == 7);
    CHECK(recoverPrpResidue(save, engine) == residue);
    for (const Fault::Kind kind : {Fault::Kind::flip, Fault::Kind::zero, Fault::Kind::nan}) {
      engine->inject({kind, 99});
      CHECK(recoverPrpResidue(save, engine) == residue);
    }
    const ForeignSave wrong =
        parseForeignSave(write(state.first, iteration, block, residue.res64() + 1, 0), 0);
    CHECK_THROWS_AS(recoverPrpResidue(wrong, engine), InputError);
  }
}

TEST_CASE("Foreign saves are found by exponent and kind, newest first") {
  const TemporaryFolder folder;
  const auto put = [&](const fs::path& name, Bytes bytes = asBytes("damaged")) {
    createFolders((folder / name).parent_path());
    replaceFile(folder / name, {bytes});
    return folder / name;
  };
  constexpr u32 exponent = 20996011;
  CHECK(findForeignSaves(folder.path(), exponent, TestKind::lucasLehmer).empty());

  const std::vector<fs::path> prp = {put("20996011/20996011-unverified.prp"),
                                     put("20996011/20996011-000400000.prp"),
                                     put("20996011/20996011-000020000.prp"),
                                     put("q20996011", joined({asBytes("\x02\x01"), std::vector<u8>(40)}))};
  const std::vector<fs::path> lucasLehmer = {put("ll-20996011/20996011-000040000.ll"),
                                             put("ll-20996011/20996011-000020000.ll"),
                                             put("c20996011.ll"),
                                             put("t20996011"),
                                             put("p20996011", mlucasSave(Residue(521, 4), 0, 0)),
                                             put("pK996011.bu", prime95Save(Residue(exponent, 4), 0, 0, 0))};
  put("pK996017", prime95Save(Residue(1009, 4), 0, 0, 0));
  for (const char* other :
       {"c209960111.ll", "p20996011.stat", "20996011/20996011-000600000.prp.bad", "proof/20996011-9.proof"})
    put(other);

  CHECK(findForeignSaves(folder.path(), exponent, TestKind::prp) == prp);
  CHECK(findForeignSaves(folder.path(), exponent, TestKind::lucasLehmer) == lucasLehmer);
  CHECK(findForeignSaves(folder.path(), exponent, TestKind::cert).empty());
}

}  // namespace
}  // namespace gpuowl
