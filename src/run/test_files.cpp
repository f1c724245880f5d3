#include "run/test_files.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

std::string firstSeries(TestKind kind) {
  if (kind == TestKind::lucasLehmer) return "ll";
  return kind == TestKind::prp ? "prp" : "cert";
}

void requireOfTest(const TestRecord& record, TestKind kind, const fs::path& folder) {
  const std::string name = folder.filename().string();
  if (record.kind != kind || std::to_string(record.exponent) != name.substr(0, name.find('-'))) {
    throw DamagedCheckpoint("it belongs to another test");
  }
}

std::string chooseSeries(const fs::path& folder, TestKind kind,
                         const std::function<bool(const TestSeries&)>& isOwn) {
  const std::vector<TestSeries> all = listTestSeries(folder, kind);
  auto found =
      std::ranges::find_if(all, [&](const TestSeries& series) { return series.header && isOwn(series); });
  if (found == all.end())
    found = std::ranges::find_if(all, [](const TestSeries& series) { return !series.header; });
  if (found != all.end()) return found->name;
  std::string name = firstSeries(kind);
  for (u32 number = 2; std::ranges::count(all, name, &TestSeries::name) != 0; ++number) {
    name = firstSeries(kind) + std::to_string(number);
  }
  return name;
}

// The shift tells most tests apart, but the user may choose it.
std::string keptName(const TestRecord& record) {
  std::string name =
      fmt::format("{}-{}-shift{}", record.exponent, firstSeries(record.kind), record.startShift);
  if (record.residueType != 0) return fmt::format("{}-type{}", name, record.residueType);
  if (record.kind != TestKind::cert && record.factors.empty()) return name;
  const std::string identity =
      fmt::format("{} {} {}", fieldText(record.factors), record.startRes64, record.total);
  return fmt::format("{}-{:08x}", name, crc32Of({asBytes(identity)}));
}

}  // namespace

std::vector<TestSeries> listTestSeries(const fs::path& folder, TestKind kind) {
  std::vector<TestSeries> all;
  for (const std::string& name : Generations::seriesIn(folder, firstSeries(kind))) {
    if (name.find_first_not_of("0123456789", firstSeries(kind).size()) != std::string::npos) continue;
    TestSeries& series = all.emplace_back(TestSeries{name});
    const auto parse = [&](Bytes start, u64 fileBytes) {
      Checkpoint header = parseCheckpointHeader(start, fileBytes);
      requireOfTest(header.record, kind, folder);
      std::sort(header.record.factors.begin(), header.record.factors.end());
      series.header = std::move(header);
    };
    series.problem = Generations::peek(folder, name, parse).value_or("");
  }
  return all;
}

TestFiles::TestFiles(JobFolder& folder, TestKind kind, const std::function<bool(const TestSeries&)>& isOwn,
                     const Log& log)
    : folder_(folder),
      kind_(kind),
      log_(log),
      generations_(folder, chooseSeries(folder.path(), kind, isOwn), log) {}

fs::path TestFiles::ownPath(std::string_view name) const {
  return folder_.path() / (std::string(name) + generations_.series().substr(firstSeries(kind_).size()));
}

std::optional<Checkpoint> TestFiles::load(u32 exponent) {
  std::optional<Checkpoint> loaded;
  generations_.load(checkpointSizeLimit(exponent), [&](Bytes bytes) {
    Checkpoint checkpoint = parseCheckpoint(bytes);
    requireOfTest(checkpoint.record, kind_, folder_.path());
    loaded = std::move(checkpoint);
  });
  return loaded;
}

void TestFiles::save(const Checkpoint& checkpoint, bool permanent) const {
  const TestRecord& record = checkpoint.record;
  try {
    const std::vector<u8> bytes = checkpointBytes(checkpoint);
    if (!permanent) return generations_.save(bytes, record.choices.generations.value_or(defaultGenerations));
    const std::string name = fmt::format("{:010}.ckpt", checkpoint.current.iteration);
    folder_.write(keptFolder(record) / name, {bytes});
  } catch (const FileError& error) {
    throw RunError(fmt::format("iteration {} of {} is not saved: {}. The earlier checkpoints are kept",
                               checkpoint.current.iteration, record.exponent, error.what()));
  }
}

bool TestFiles::trySave(const Checkpoint& checkpoint, bool permanent) const {
  try {
    save(checkpoint, permanent);
    return true;
  } catch (const RunError& error) {
    log_.error(error.what());
    return false;
  }
}

fs::path TestFiles::keptFolder(const TestRecord& record) const {
  return folder_.keptFolder(keptName(record));
}

void TestFiles::keep(const fs::path& file, const TestRecord& record) const {
  folder_.keep(file, keptName(record));
}

void TestFiles::retire(const TestRecord& record, bool keepAll) const {
  generations_.retire(keptName(record), keepAll);
}

}  // namespace gpuowl
