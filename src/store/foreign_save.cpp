// Reading and finding other programs' saves. Their layouts are in foreign_formats.cpp.
#include "store/foreign_save.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/files.h"
#include "base/system.h"
#include "engine/lengths.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

// The number after the first letter, as in "p77000003"; 0 if there is none.
u32 exponentInNameOf(const fs::path& path) {
  const std::string name = path.filename().string();
  u32 exponent = 0;
  if (!name.empty()) std::from_chars(name.data() + 1, name.data() + name.size(), exponent);
  return exponent;
}

// No checksum covers the iteration in a header of PRPLL or gpuowl 7, and no check of the residue can tell a
// wrong one. The file's name, EXPONENT-ITERATION, is the only second witness.
void requireIterationOfName(const fs::path& path, const ForeignSave& save) {
  const std::string stem = path.stem().string();
  const std::string prefix = fmt::format("{}-", save.exponent());
  if (!stem.starts_with(prefix) || stem.size() != prefix.size() + 9) return;
  u32 named = 0;
  const char* const end = stem.data() + stem.size();
  if (std::from_chars(stem.data() + prefix.size(), end, named).ptr == end && named != save.iteration) {
    throw InputError(fmt::format("it holds iteration {}, but its name says {}", save.iteration, named));
  }
}

// PRPLL and gpuowl 7: EXPONENT-ITERATION.EXTENSION, and the newest of all, EXPONENT-unverified.EXTENSION.
std::vector<fs::path> findOwlSaves(const fs::path& folder, u32 exponent, std::string_view extension) {
  std::vector<fs::path> saves = listFolder(folder);
  std::erase_if(saves, [&](const fs::path& path) {
    return path.extension() != extension ||
           !path.filename().string().starts_with(fmt::format("{}-", exponent));
  });
  std::ranges::sort(saves, std::greater(),
                    [](const fs::path& path) { return std::pair(path.string().size(), path); });
  return saves;
}

// Prime95 and Mlucas give the saves of both kinds of test the same names, and Prime95 abbreviates them.
bool isLetteredSaveOf(const fs::path& path, u32 exponent, TestKind kind) {
  const std::string stem = path.stem().string();
  const std::string extension = path.extension().string();
  if (!stem.starts_with('p') && !stem.starts_with('q')) return false;
  if (!extension.empty() && !extension.starts_with(".bu")) return false;
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;

  const bool named =
      stem.substr(1) == std::to_string(exponent) || stem.substr(1) == fmt::format("{:07}", exponent);
  const bool abbreviated =
      stem.size() == 8 && std::ranges::count_if(stem, [](char c) { return c >= '0' && c <= '9'; }) == 6;
  if (!named && !abbreviated) return false;
  const ForeignSaveStart start = peekForeignSave(readFileStart(path, foreignSaveStartBytes));
  return (named || start.exponent == exponent) && start.kind.value_or(kind) == kind;
}

}  // namespace

ForeignSave readForeignSave(const fs::path& path, u32 exponent) {
  try {
    // No format takes more than two residues' worth at the largest exponent.
    const std::vector<u8> bytes = readFile(path, largestSupportedExponent() / 4);
    ForeignSave save = parseForeignSave(bytes, exponent != 0 ? exponent : exponentInNameOf(path));
    if (exponent != 0 && save.exponent() != exponent) {
      throw InputError(fmt::format("it is a save of exponent {}, not {}", save.exponent(), exponent));
    }
    requireIterationOfName(path, save);
    if (save.kind == TestKind::prp) save.proofFolder = path.parent_path() / "proof";
    return save;
  } catch (const FileError& error) {
    throw InputError(error.what());
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot import '{}': {}", path.string(), error.what()));
  }
}

std::vector<fs::path> findForeignSaves(const fs::path& folder, u32 exponent, TestKind kind) {
  if (kind == TestKind::cert) return {};
  const std::string number = std::to_string(exponent);
  std::vector<fs::path> saves;
  std::vector<fs::path> fixedNames;
  if (kind == TestKind::prp) {
    saves = findOwlSaves(folder / number, exponent, ".prp");
    fixedNames = {fs::path(number) / (number + ".owl"), fs::path(number) / (number + "-old.owl")};
  } else {
    saves = findOwlSaves(folder / ("ll-" + number), exponent, ".ll");
    std::ranges::copy(findOwlSaves(folder / number, exponent, ".ll"), std::back_inserter(saves));
    fixedNames = {'c' + number + ".ll", 't' + number + ".ll", 'c' + number, 't' + number,
                  fs::path(number) / (number + ".ll.owl")};
  }
  for (const fs::path& name : fixedNames) {
    std::error_code ignored;
    if (fs::is_regular_file(folder / name, ignored)) saves.push_back(folder / name);
  }
  for (const fs::path& path : listFolder(folder)) {
    if (isLetteredSaveOf(path, exponent, kind)) saves.push_back(path);
  }
  return saves;
}

}  // namespace gpuowl
