// A small job of every kind of work, with its right answer by GMP alone or from a published factor.
#pragma once

#include <functional>

#include "base/hash.h"
#include "support/work_folder.h"

namespace gpuowl {

struct Sample {
  std::string keyword;
  std::string fields;  // after the ID
  u32 exponent;
  std::string key, value;  // of a right result
  std::string startFile{};

  std::string line(const std::string& id) const { return fmt::format("{}={},{}\n", keyword, id, fields); }
  // Its files beside the queue.
  void provide(const WorkFolder& folder) const {
    if (!startFile.empty()) folder.write(fmt::format("M{}.cert", exponent), startFile);
  }
  bool isRight(const nlohmann::json& result) const {
    return result.value("exponent", 0U) == exponent && result.contains(key) &&
           result.at(key).dump().find(value) != std::string::npos;
  }
};

inline Sample lucasLehmerSample(u32 exponent) {
  return {"DoubleCheck", std::to_string(exponent), exponent, "res64", trueLucasLehmerRes64(exponent)};
}

inline mpz_class powerModulo(const mpz_class& base, const mpz_class& power, u32 exponent) {
  mpz_class result;
  mpz_powm(result.get_mpz_t(), base.get_mpz_t(), power.get_mpz_t(), mersenneNumber(exponent).get_mpz_t());
  return result;
}

inline Sample prpSample(u32 exponent, const std::string& rest = "") {
  const Residue fermat(exponent, powerModulo(3, mersenneNumber(exponent) - 1, exponent));
  return {"PRP", fmt::format("1,2,{},-1{}", exponent, rest), exponent, "res64",
          fmt::format("{:016x}", fermat.res64())};
}

inline Sample certSample(u32 exponent, u32 squarings = 900, u64 seed = 1) {
  const Residue start = Residue::random(exponent, seed);
  Sha3Digest digest =
      sha3Of({Residue(exponent, powerModulo(start.value(), mpz_class(1) << squarings, exponent)).bytes()});
  std::ranges::reverse(digest);
  return {"Cert",        fmt::format("1,2,{},-1,{}", exponent, squarings),
          exponent,      "sha3-hash",
          hexOf(digest), std::string(asText(start.bytes()))};
}

// Each has an exponent of its own.
inline const std::vector<Sample>& everyKindOfWork() {
  static const std::vector<Sample> samples{lucasLehmerSample(1009),
                                           prpSample(1021),
                                           prpSample(1031, ",\"2063\""),
                                           certSample(1013),
                                           {"Factor", "1063,22,31", 1063, "factors", "1485761479"},
                                           {"Pminus1", "1,2,1039,-1,100,2000", 1039, "factors", "5080711"}};
  return samples;
}

}  // namespace gpuowl
