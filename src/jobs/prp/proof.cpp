// Pietrzak's proof of repeated squaring. Each middle folds the claim "A squared d times is B" into one of
// half the span; the hashes, which the prover cannot choose, keep a false claim false.
#include "jobs/prp/proof.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <future>

#include "base/ahead.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/system.h"
#include "jobs/prp/proof_arithmetic.h"
#include "jobs/prp/proof_file.h"
#include "jobs/prp/proof_points.h"
#include "jobs/prp/prp_verdict.h"
#include "run/background.h"
#include "run/known_factors.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

using ProofRegister = ProofArithmetic::Register;

// A wrong point with a right checksum is in the next lower power's proof with probability 1/2, and each step
// down doubles the cost of finding out.
constexpr u32 mostBlindLowerings = 5;

// The chain of hashes over a part's final residue and its middles.
class ProofHashes {
 public:
  ProofHashes(Bytes finalResidue, u32 bits)
      : digest_(sha3Of({finalResidue})), mask_(~u64{0} >> (64 - bits)) {}

  u64 next(Bytes middle) {
    digest_ = sha3Of({digest_, middle});
    return fromLittleEndian(Bytes(digest_).first(8)) & mask_;
  }

 private:
  Sha3Digest digest_;
  u64 mask_;
};

// The middle that follows `hashes`: a binary tree over the points that its level adds, in which each node is
// left^hash * right. Registers are a stack of finished subtrees. A lost point lowers the power, and gives
// nothing.
std::optional<Residue> buildMiddle(ProofPoints& points, u32 exponent, const std::vector<u64>& hashes,
                                   ProofArithmetic& arithmetic) {
  const auto depth = static_cast<u32>(hashes.size());
  const std::vector<u32> iterations = proofIterations(exponent, depth + 1);
  const u32 leafCount = u32{1} << depth;
  // Reading and checking a point takes a core about three times as long as the device needs for it.
  Ahead<std::optional<Residue>> loaded(
      leafCount, [&](size_t leaf) { return points.load(iterations[2 * leaf]); }, 4);

  ProofRegister top = ProofArithmetic::firstFreeRegister;
  for (u32 leaf = 0; leaf < leafCount; ++leaf, ++top) {
    const std::optional<Residue> point = loaded.next();
    if (!point || point->value() == 0) {
      points.lowerPower(depth,
                        fmt::format("the point of iteration {} is missing or damaged", iterations[2 * leaf]));
      return std::nullopt;
    }
    arithmetic.write(top, *point);
    u32 height = 0;
    for (; (leaf >> height & 1) != 0; ++height, --top) arithmetic.multiply(top - 1, top);
    // A left subtree is raised at once, so that the device works while the host prepares the next point.
    if (height < depth) arithmetic.raise(top, hashes[depth - 1 - height]);
  }
  return arithmetic.read(ProofArithmetic::firstFreeRegister);
}

// A middle does not depend on the power, so a lost point only ends the proof early.
Proof buildProof(ProofPoints& points, const Residue& finalResidue, ProofArithmetic& arithmetic) {
  Proof proof = {{.exponent = finalResidue.exponent()}, finalResidue.bytes()};
  proof.body.reserve(proof.body.size() * (points.power() + 1));
  ProofHashes chain(proof.body, proof.header.hashBits);
  std::vector<u64> hashes;
  while (proof.header.power < points.power()) {
    const std::optional<Residue> middle = buildMiddle(points, proof.header.exponent, hashes, arithmetic);
    if (!middle) break;
    const std::vector<u8> bytes = middle->bytes();
    proof.body.insert(proof.body.end(), bytes.begin(), bytes.end());
    hashes.push_back(chain.next(bytes));
    ++proof.header.power;
  }
  return proof;
}

ProofEquation foldProofPart(const Proof& proof, u32 part, ProofArithmetic& arithmetic) {
  constexpr ProofRegister start = ProofArithmetic::firstFreeRegister;
  constexpr ProofRegister end = start + 1;
  constexpr ProofRegister middle = start + 2;
  const ProofHeader& header = proof.header;
  const u32 first = part * (header.power + 1);
  if (part == 0) {
    // The squarings that equal parts leave over come first.
    arithmetic.write(start, Residue(header.exponent, 3));
    arithmetic.square(start, header.exponent % header.parts);
  } else {
    arithmetic.write(start, proof.residue(first - header.power - 1));
  }
  arithmetic.write(end, proof.residue(first));

  const std::vector<u32> spans = proofSpans(header.exponent / header.parts, header.power);
  ProofHashes chain(proof.residueBytes(first), header.hashBits);
  for (u32 level = 1; level <= header.power; ++level) {
    const u64 hash = chain.next(proof.residueBytes(first + level));
    arithmetic.raise(start, hash);
    arithmetic.write(middle, proof.residue(first + level));
    arithmetic.multiply(start, middle);
    arithmetic.raise(middle, hash);
    arithmetic.square(end, spans[level - 1] % 2);
    arithmetic.multiply(end, middle);
  }
  arithmetic.square(start, spans.back());
  return {arithmetic.read(start), arithmetic.read(end)};
}

// For GMP's long calls, which a stop must not wait for.
bool decideOnHost(const Workbench& bench, std::function<bool(const std::stop_token&)> question) {
  BackgroundTask<bool> task(std::move(question));
  if (!task.wait(bench.stopRequested)) throw ProofStopped();
  return task.take();
}

// Why someone else's proof is invalid, or nothing.
std::optional<std::string> findProofFlaw(const Proof& proof, CheckedEngine& engine, const Log& log) {
  const ProofHeader& header = proof.header;
  for (u32 index = 0; index < header.residueCount(); ++index) {
    const Residue residue = proof.residue(index);
    if (!std::ranges::equal(residue.bytes(), proof.residueBytes(index)))
      return fmt::format("residue {} is not reduced", index);
    if (residue.value() == 0) return fmt::format("residue {} is zero", index);
  }

  ProofArithmetic arithmetic(engine, log);
  Residue product(header.exponent, 1);
  for (u32 part = 0; part < header.parts; ++part) {
    const ProofEquation equation = *arithmetic.settle([&] { return foldProofPart(proof, part, arithmetic); });
    if (equation.left != equation.right) return "its residues do not lead to its final one";
    product = product * equation.left;
  }
  // Modulo a factor that divides a middle, the equation is 0 = 0 whatever the claim.
  const bool invertible = decideOnHost(engine.bench(), [product](const std::stop_token&) {
    return gcd(product.value(), mersenneNumber(product.exponent())) == 1;
  });
  if (!invertible) return "one of its residues shares a factor with the number";
  return std::nullopt;
}

}  // namespace

std::optional<StagedProof> stageProof(ProofPoints& points, const Residue& finalResidue,
                                      const fs::path& staged, CheckedEngine& engine, const Log& log,
                                      const std::vector<mpz_class>& factors) try {
  if (points.power() == 0) return StagedProof();
  const auto began = std::chrono::steady_clock::now();
  const u32 exponent = finalResidue.exponent();
  log.write(fmt::format("building the proof of M{}, power {}", exponent, points.power()));
  ProofArithmetic arithmetic(engine, log);
  Proof proof;
  for (u32 lowerings = 0;; ++lowerings) {
    const std::optional<ProofEquation> equation = arithmetic.settle([&]() -> std::optional<ProofEquation> {
      proof = buildProof(points, finalResidue, arithmetic);
      if (proof.header.power == 0) return std::nullopt;
      return foldProofPart(proof, 0, arithmetic);
    });
    if (!equation) return StagedProof();
    if (equation->holds()) break;
    if (equation->left.value() == 0) {
      throw DeviceFailure(fmt::format("the device keeps giving zero for the proof of M{}", exponent));
    }
    if (points.power() == 1 || lowerings == mostBlindLowerings) {
      throw RunError(
          fmt::format("no proof of M{} verifies, so its result may be wrong and is withheld; test it again, "
                      "or report it without a proof by -proof 0",
                      exponent));
    }
    points.lowerPower(points.power() - 1, "one of the points is wrong");
  }

  proof.header.factors = factors;
  const std::string header = proof.header.text();
  points.owner().write(staged, {asBytes(header), proof.body});
  StagedProof result = {proof.header.power, md5Of({asBytes(header), proof.body})};
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;
  log.write(fmt::format("proof of M{}, power {}: built and verified in {:.2f} s", exponent, result.power,
                        elapsed.count()));
  return result;
} catch (const ProofStopped&) {
  return std::nullopt;
}

void publishProof(JobFolder& folder, const fs::path& staged, u32 exponent, const StagedProof& proof,
                  const Log& log) {
  std::error_code error;
  if (!fs::exists(staged, error) && !error) return;
  const std::string name = fmt::format("{}-{}", exponent, proof.power);
  fs::path target = folder.workFolder() / "proof" / (name + ".proof");
  if (fs::exists(target, error) && md5Of({readFileStart(target, fs::file_size(staged) + 1)}) != proof.md5) {
    target.replace_filename(fmt::format("{}-{}.proof", name, proof.md5.substr(0, 8)));
  }
  folder.move(staged, target);
  log.write(fmt::format("proof written to '{}'", target.lexically_normal().string()));
}

bool verifyProofFile(const fs::path& path, const Workbench& bench, EngineChoice choice, const Log& log) try {
  const Proof proof = readProof(path);
  const ProofHeader& header = proof.header;
  requireTrueFactors(header.exponent, header.factors);
  log.write(fmt::format("verifying '{}': M{}, power {}", path.string(), header.exponent, header.power));
  EngineHistory history;
  CheckedEngine engine(bench, header.exponent, choice, history, log);
  if (const std::optional<std::string> flaw = findProofFlaw(proof, engine, log)) {
    log.error(fmt::format("the proof '{}' is INVALID: {}", path.string(), *flaw));
    return false;
  }
  const Residue fermat = fermatResidue(proof.residue(header.residueCount() - header.power - 1));
  const bool probablePrime = decideOnHost(
      bench, [fermat, product = factorProduct(header.factors)](const std::stop_token& abandoned) {
        return isProbablePrime(fermat, cofactorTarget(fermat.exponent(), product, abandoned), product);
      });
  log.write(fmt::format("the proof is valid: {}M{} is {}, res64 {:016x}",
                        header.factors.empty() ? "" : "the cofactor of ", header.exponent,
                        probablePrime ? "a probable prime" : "composite", fermat.res64()));
  return true;
} catch (const ProofStopped&) {
  log.write("stopped before the proof was verified");
  return false;
}

}  // namespace gpuowl
