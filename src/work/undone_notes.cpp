#include "work/undone_notes.h"

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "work/work_kind.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

fs::path notesPath(fs::path queueFile) { return queueFile.replace_extension(".undone"); }

}  // namespace

UndoneNotes readUndoneNotes(const fs::path& queueFile) {
  constexpr u64 largest = u64{64} << 20;
  try {
    if (!fs::exists(notesPath(queueFile))) return {};
    return nlohmann::ordered_json::parse(readTextFile(notesPath(queueFile), largest)).get<UndoneNotes>();
  } catch (const std::exception&) {
    return {};
  }
}

void writeUndoneNotes(const fs::path& queueFile, const UndoneNotes& notes) {
  try {
    if (notes.empty()) return removePath(notesPath(queueFile));
    replaceFile(notesPath(queueFile),
                {asBytes(Json(notes).dump(0, ' ', false, Json::error_handler_t::replace) + '\n')});
  } catch (const FileError&) {
    // The log has the causes too.
  }
}

}  // namespace gpuowl
