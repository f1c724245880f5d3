// The save files of other programs, so that a test begun there goes on here (docs/importing.md).
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/residue.h"
#include "store/checkpoint.h"

namespace gpuowl {

// The size of a residue in whole 32-bit words, as most of these programs store it.
constexpr size_t paddedResidueBytes(u32 exponent) { return (size_t{exponent} + 31) / 32 * 4; }

struct ForeignSave {
  std::string program;
  TestKind kind = TestKind::lucasLehmer;
  u32 iteration = 0;  // Lucas-Lehmer: at most p-2; PRP: below p
  // Unshifted. Lucas-Lehmer: the residue at `iteration`. PRP: a Gerbicz product.
  Residue data;
  u32 shift = 0;  // the save's own, as of `iteration`
  ErrorCounts errors{};

  u32 block = 0;  // PRP: `data` is the product of the residues at the multiples of this below `iteration`
  u64 res64 = 0;  // PRP: of the residue at `iteration`
  std::filesystem::path proofFolder{};  // PRP: where that program keeps the test's proof points

  u32 exponent() const { return data.exponent(); }
};

// Tells the program by the content, and checks its checksum; the Jacobi check is left to the caller.
// An `exponent` of 0 accepts any. Throws InputError, naming the file and the cause.
ForeignSave readForeignSave(const std::filesystem::path& path, u32 exponent);
// The same for bytes. A save of Mlucas does not hold its exponent, which is then `exponentInName`.
ForeignSave parseForeignSave(Bytes bytes, u32 exponentInName);

// What the first bytes of a save of Prime95 or Mlucas tell.
struct ForeignSaveStart {
  std::optional<TestKind> kind{};
  std::optional<u32> exponent{};
};
constexpr size_t foreignSaveStartBytes = 24;
ForeignSaveStart peekForeignSave(Bytes start);

// The files in a work folder that other programs would resume this test from, likely newest first.
// Damaged ones and those of a form that cannot be imported are listed too, so that none is passed over.
std::vector<std::filesystem::path> findForeignSaves(const std::filesystem::path& folder, u32 exponent,
                                                    TestKind kind);

// By their names, those of any work in a work folder, importable or not.
std::vector<std::filesystem::path> listForeignSaves(const std::filesystem::path& folder);
// Nothing unless the file is named as mfaktc and mfakto name theirs, and is not a note of ours.
std::optional<u32> exponentOfMfaktcSave(const std::filesystem::path& file);
// The folder in kept/ for their saves of factoring.
std::string foreignKeptName(u32 exponent);

// A note of progress that bears the name of another program's save has this in the place of the version.
constexpr std::string_view progressNoteMark = "gpuowl-progress";
bool isProgressNote(const std::filesystem::path& file);

}  // namespace gpuowl
