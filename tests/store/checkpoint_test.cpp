// The two version-1 files were written from docs/file-formats.md without this code. Every later release must
// open them as they are.
#include "store/checkpoint.h"

#include "base/files.h"
#include "support/catch.h"

namespace gpuowl {
namespace {

std::vector<u8> versionOne(const std::string& kind) {
  return readFile("tests/store/version-1-" + kind + ".ckpt", 4096);
}

TEST_CASE("a version-1 checkpoint is read, and loses nothing in today's format") {
  const Checkpoint checkpoint = parseCheckpoint(versionOne("prp"));
  CHECK(checkpoint.record.kind == TestKind::prp);
  CHECK(checkpoint.record.factors == std::vector<mpz_class>{3454817, mpz_class("198582684439")});
  CHECK((checkpoint.verified.iteration == 200 && checkpoint.current.iteration == 500));
  CHECK((checkpoint.current.block == 40 && checkpoint.current.product));

  const Checkpoint again = parseCheckpoint(checkpointBytes(checkpoint));
  CHECK(checkpointBytes(again) == checkpointBytes(checkpoint));
  CHECK(again.record.factors == checkpoint.record.factors);
  CHECK(*again.current.residue == *checkpoint.current.residue);
  CHECK(*again.current.product == *checkpoint.current.product);
  CHECK(*again.verified.residue == *checkpoint.verified.residue);
}

TEST_CASE("a checkpoint cut at any length, lengthened, or with any bit flipped is refused") {
  std::vector<u8> bytes = versionOne("prp");
  for (size_t length = 0; length < bytes.size(); ++length) {
    CHECK_THROWS_AS(parseCheckpoint(Bytes(bytes).first(length)), DamagedCheckpoint);
  }
  const size_t versionDigit = asText(bytes).find('1');
  for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    bytes[bit / 8] ^= 1 << bit % 8;
    if (bit / 8 == versionDigit && bytes[versionDigit] > '2' && bytes[versionDigit] <= '9') {
      CHECK_THROWS_AS(parseCheckpoint(bytes), InputError);
    } else {
      CHECK_THROWS_AS(parseCheckpoint(bytes), DamagedCheckpoint);
    }
    bytes[bit / 8] ^= 1 << bit % 8;
  }
  bytes.push_back(0);
  CHECK_THROWS_AS(parseCheckpoint(bytes), DamagedCheckpoint);
}

TEST_CASE("a header that no test could have written is refused despite its checksums") {
  const std::vector<void (*)(Checkpoint&)> changes = {
      [](Checkpoint& checkpoint) { checkpoint.record.startShift = 1009; },
      [](Checkpoint& checkpoint) { checkpoint.record.total = 1000; },
      [](Checkpoint& checkpoint) { checkpoint.record.finished = true; },
      [](Checkpoint& checkpoint) { checkpoint.verified.iteration = 501; },
      [](Checkpoint& checkpoint) { checkpoint.current.iteration = 1009; },
      [](Checkpoint& checkpoint) { checkpoint.current.block = 0; },
      [](Checkpoint& checkpoint) { checkpoint.current.block = 810; },
  };
  for (const auto change : changes) {
    Checkpoint checkpoint = parseCheckpoint(versionOne("prp"));
    change(checkpoint);
    CHECK_THROWS_AS(parseCheckpoint(checkpointBytes(checkpoint)), DamagedCheckpoint);
  }
}

TEST_CASE("the error code's counters saturate in their own bits") {
  CHECK(ErrorCounts{}.errorCode() == 0);
  CHECK(ErrorCounts{.roundOff = 2, .repeated = 1, .jacobi = 3, .gerbicz = 4}.errorCode() == 0x01400230);
  CHECK(ErrorCounts{99, 99, 99, 99, 99, 99, 99, 99, 99}.errorCode() == 0x3FFF7FF0);
  CHECK(ErrorCounts{.stall = 1, .mismatch = 1, .memory = 1}.errorCode() == 0);
}

}  // namespace
}  // namespace gpuowl
