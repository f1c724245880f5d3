#include "run/evidence.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/version.h"
#include "engine/lengths.h"
#include "opencl/device.h"
#include "work/results.h"
#include "work/text.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

bool keepsSteps(const TestRecord& record) { return record.choices.saveStep.value_or(0) != 0; }

Json readEvidence(const fs::path& folder) {
  constexpr u64 largestEvidence = 1 << 28;
  const fs::path file = folder / evidenceName;
  return fs::exists(file) ? Json::parse(readTextFile(file, largestEvidence)) : Json::object();
}

Json describeCheckpoint(const fs::path& file) {
  Json entry = {{"file", file.filename().string()}};
  try {
    const std::vector<u8> bytes = readFile(file, checkpointSizeLimit(largestSupportedExponent()));
    entry["sha3-256"] = hexOf(sha3Of({bytes}));
    const Checkpoint checkpoint = parseCheckpoint(bytes);
    entry["iteration"] = checkpoint.current.iteration;
    entry["res64"] = fmt::format("{:016x}", checkpoint.current.residue->res64());
    entry["residue-sha3-256"] = residueSha3(*checkpoint.current.residue);
    entry["transform"] = transformText(checkpoint.record.history.last);
  } catch (const std::runtime_error& error) {
    entry["problem"] = error.what();
  }
  return entry;
}

}  // namespace

std::string residueSha3(const Residue& residue) { return hexOf(sha3Of({residue.bytes()})); }

std::string transformText(Transform transform) {
  if (transform.length == 0) return "GMP";
  return formatTransform(transform);
}

bool isPermanentCheckpoint(const fs::path& file) {
  return upperCase(file.extension().string()) == ".CKPT" && isDecimal(file.stem().string());
}

void Evidence::beginRun(const Checkpoint& checkpoint, const Workbench& bench) {
  Json run = {{"timestamp", utcText(secondsSince1970())},
              {"from-iteration", checkpoint.current.iteration},
              {"version", programVersion()},
              {"commit", programCommit()},
              {"command-line", site_.settings.commandLine},
              {"host", hostName()}};
  if (bench.device && !runsOnGmp(checkpoint.record.exponent, site_.settings.engine.length)) {
    run["device"] = bench.device().description();
  }
  unwrittenRuns_.push_back(run.dump(-1, ' ', false, Json::error_handler_t::replace));
  if (keepsSteps(checkpoint.record)) write(checkpoint.record);
}

void Evidence::conclude(const Checkpoint& finished, const std::string& findings) {
  findings_ = findings;
  if (!keepsSteps(finished.record)) return;
  files_.trySave(finished, true);
  write(finished.record);
}

void Evidence::write(const TestRecord& record) {
  const fs::path folder = files_.keptFolder(record);
  const auto complain = [&](const std::exception& error) {
    site_.log.error(
        fmt::format("'{}' is not brought up to date: {}", (folder / evidenceName).string(), error.what()));
  };
  try {
    Json evidence = readEvidence(folder);
    for (const std::string& run : unwrittenRuns_) evidence["runs"].push_back(Json::parse(run));
    if (!findings_.empty()) {
      evidence["result"] = Json::parse(findings_);
      Json& checkpoints = evidence["checkpoints"] = Json::array();
      for (const fs::path& file : listFolder(folder)) {
        if (file.extension() == ".ckpt") checkpoints.push_back(describeCheckpoint(file));
      }
    }
    site_.folder.write(folder / evidenceName,
                       {asBytes(evidence.dump(2, ' ', false, Json::error_handler_t::replace) + '\n')});
    unwrittenRuns_.clear();
  } catch (const std::runtime_error& error) {
    complain(error);
  } catch (const Json::exception& error) {
    complain(error);
  }
}

std::map<u32, std::string> Evidence::listedIn(const fs::path& keptFolder) {
  try {
    std::map<u32, std::string> listed;
    for (const Json& entry : readEvidence(keptFolder).value("checkpoints", Json::array())) {
      if (entry.contains("iteration") && isPermanentCheckpoint(entry.at("file").get<std::string>())) {
        listed[entry.at("iteration").get<u32>()] = entry.at("residue-sha3-256").get<std::string>();
      }
    }
    return listed;
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("cannot read '{}': {}", (keptFolder / evidenceName).string(), error.what()));
  }
}

}  // namespace gpuowl
