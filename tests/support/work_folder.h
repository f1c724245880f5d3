// A temporary folder with the files of a GIMPS set-up, and the true results to hold them against.
#pragma once

#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "base/residue.h"
#include "support/temporary_folder.h"

namespace gpuowl {

inline const std::string someId = "0123456789ABCDEF0123456789ABCDEF";
inline const std::string otherId = "FEDCBA9876543210FEDCBA9876543210";

class WorkFolder : public TemporaryFolder {
 public:
  void write(const std::filesystem::path& name, std::string_view text) const {
    std::filesystem::create_directories((*this / name).parent_path());
    std::ofstream(*this / name, std::ios::binary) << text;
  }

  // Empty if there is no such file.
  std::string read(const std::filesystem::path& name) const {
    std::ostringstream text;
    text << std::ifstream(*this / name, std::ios::binary).rdbuf();
    return text.str();
  }

  bool has(const std::filesystem::path& name) const { return std::filesystem::exists(*this / name); }

  std::vector<nlohmann::json> results(const std::filesystem::path& name = "results.txt") const {
    std::vector<nlohmann::json> lines;
    std::istringstream text(read(name));
    for (std::string line; std::getline(text, line);) lines.push_back(nlohmann::json::parse(line));
    return lines;
  }
};

// By GMP alone.
inline std::string trueLucasLehmerRes64(u32 exponent) {
  const mpz_class modulus = mersenneNumber(exponent);
  mpz_class value = 4;
  for (u32 step = 2; step < exponent; ++step) value = (value * value - 2) % modulus;
  return fmt::format("{:016x}", Residue(exponent, value).res64());
}

inline size_t countOf(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace gpuowl
