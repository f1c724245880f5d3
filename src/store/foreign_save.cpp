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

// The prime that stands in `name` between `prefix` and its end, or one of `separators`.
std::optional<u32> exponentAfter(std::string_view name, std::string_view prefix,
                                 std::string_view separators = "") {
  if (!name.starts_with(prefix)) return std::nullopt;
  name.remove_prefix(prefix.size());
  u32 exponent = 0;
  if (!parseField(name.substr(0, name.find_first_of(separators)), exponent) || !isPrime(exponent))
    return std::nullopt;
  return exponent;
}

std::optional<u32> exponentOfJobFolder(const fs::path& folder) {
  for (const std::string_view prefix : {"", "ll-", "cert-", "p1-", "p2-", "p1prp-"}) {
    if (const std::optional<u32> exponent = exponentAfter(folder.filename().string(), prefix))
      return exponent;
  }
  return std::nullopt;
}

bool isOwlSave(const fs::path& file, u32 exponent) {
  constexpr std::string_view extensions[] = {".prp",     ".ll", ".cert",  ".p1",
                                             ".p1final", ".p2", ".p1prp", ".owl"};
  return exponentAfter(file.filename().string(), "", "-.") == exponent &&
         std::ranges::count(extensions, file.extension().string()) != 0;
}

// gpuOwL 0.2, CUDALucas, Prime95 and Mlucas, without their backups.
bool isLetteredSave(const fs::path& file) {
  const std::string name = file.filename().string();
  return (exponentAfter(name, "c", ".") && (!file.has_extension() || file.extension() == ".ll")) ||
         exponentAfter(name, "p");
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

std::vector<fs::path> listForeignSaves(const fs::path& folder) {
  std::vector<fs::path> saves;
  for (const fs::path& path : listFolder(folder)) {
    std::error_code ignored;
    if (const std::optional<u32> exponent = exponentOfJobFolder(path);
        exponent && fs::is_directory(path, ignored)) {
      std::ranges::copy_if(listFolder(path), std::back_inserter(saves),
                           [&](const fs::path& file) { return isOwlSave(file, *exponent); });
    } else if ((isLetteredSave(path) && fs::is_regular_file(path, ignored)) || exponentOfMfaktcSave(path)) {
      saves.push_back(path);
    }
  }
  return saves;
}

std::optional<u32> exponentOfMfaktcSave(const fs::path& file) {
  const std::string name = file.filename().string();
  if (!(name.ends_with(".ckp") || name.ends_with(".ckp.bu")) || isProgressNote(file)) return std::nullopt;
  return exponentAfter(name, "M", "_.");
}

std::string foreignKeptName(u32 exponent) { return fmt::format("{}-tf-imported", exponent); }

bool isProgressNote(const fs::path& file) {
  constexpr size_t startBytes = 80;
  std::error_code ignored;
  return fs::is_regular_file(file, ignored) &&
         asText(readFileStart(file, startBytes)).find(progressNoteMark) != std::string_view::npos;
}

}  // namespace gpuowl
