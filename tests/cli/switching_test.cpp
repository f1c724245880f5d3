// Other programs' folders, as their users leave them. The patterns are those by which AutoPrimeNet reads.
#include <regex>

#include "cli/options.h"
#include "jobs/tf/mfaktc_save.h"
#include "jobs/tf/tf_kind.h"
#include "support/catch.h"
#include "support/foreign_saves.h"
#include "support/program.h"
#include "support/work_folder.h"

namespace gpuowl {

namespace {

namespace fs = std::filesystem;
using Files = std::vector<std::pair<std::string, std::string>>;

// "LAYOUT QUEUE>RESULTS ...", or the refusal.
std::string readingOf(const Files& files, std::vector<std::string> arguments = {}) {
  const WorkFolder folder;
  for (const auto& [name, text] : files) folder.write(name, text);
  arguments.insert(arguments.end(), {"-dir", folder.path().string()});
  try {
    const Options options = readOptions(arguments);
    std::string text(nameOf(options.queue.layout));
    for (const QueueSettings& queue : options.queues) {
      text += fmt::format(" {}>{}", queue.queueName.string(), queue.resultsName.string());
    }
    return text;
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string primeNetIni(const std::string& mode) {
  return "[PrimeNet]\r\nusername = alice\r\n" + mode + " = True\r\n\r\n[Worker #1]\r\nprpll = True\r\n";
}

std::string runIn(const WorkFolder& folder, const std::vector<std::string>& arguments = {}) {
  const ProgramResult result = runProgram(folder.path(), arguments);
  INFO(result.output);
  REQUIRE(result.exitCode == 0);
  return result.output;
}

bool isNote(const WorkFolder& folder, const fs::path& name, const std::string& pattern) {
  UNSCOPED_INFO(folder.read(name));
  return std::regex_match(folder.read(name), std::regex(pattern + "\n"));
}

Residue squared(Residue residue, u32 count, int addend = 0) {
  while (count-- > 0) residue = Residue(residue.exponent(), residue.value() * residue.value() + addend);
  return residue;
}

Residue gerbiczProduct(u32 exponent, u32 iteration, u32 block) {
  Residue product(exponent, 1);
  for (u32 done = 0; done < iteration; done += block) product = product * squared({exponent, 3}, done);
  return product;
}

}  // namespace

TEST_CASE("a folder is known by its files") {
  const std::string line = "PRP=1009\n";
  const std::string plain = "gpuowl worktodo.txt>results.txt";
  const std::string first = "prpll worktodo-0.txt>results-0.txt";
  CHECK(readingOf({}) == plain);
  CHECK(readingOf({{"worktodo.txt", line}, {"worktodo-0.txt", "# none"}}) == plain);
  CHECK(readingOf({{"worktodo.txt", line}, {"worktodo-2027.txt", line}}) == plain);
  CHECK(readingOf({{"prime.ini", primeNetIni("gpuowl")}, {"mfaktc.ini", ""}}) == plain);
  CHECK(readingOf({{"worktodo-0.txt", ""}}) == first);
  CHECK(readingOf({{"worktodo-0.txt", line}, {"worktodo.txt", "\n"}}) == first);
  CHECK(readingOf({{"prime.ini", primeNetIni("prpll")}, {"config.txt", "-results x.txt"}}) == first);
  CHECK(readingOf({{"worktodo-2.add", line}, {"config.txt", "-workers 2"}}) ==
        first + " worktodo-1.txt>results-1.txt worktodo-2.txt>results-2.txt");
  CHECK(readingOf({{"mfaktc.ini", ""}}) == "mfaktc worktodo.txt>results.json.txt");
  CHECK(readingOf({{"prime.ini", primeNetIni("mfakto")}}, {"-results", "x"}) == "mfakto worktodo.txt>x");
  CHECK(readingOf({{"mfakto.ini", "WorkFile=a.txt\nResultsFile=b\nJSONResultsFile=c"}}) == "mfakto a.txt>c");
  CHECK(readingOf({{"CUDALucas.ini", "#WorkFile=a\nResultsFile = b"}}) == "gpuowl worktodo.txt>b");
  CHECK(readingOf({{"prime.ini", "[PrimeNet]\nwork_file = a\nresults_file = b"}}) == "gpuowl a>b");
  CHECK(readingOf({{"worktodo.txt", line}, {"worktodo-0.txt", line}}, {"-layout", "PRPLL"}) == first);
}

TEST_CASE("a folder that could be read two ways is refused with both reasons") {
  const std::string line = "PRP=1009\n";
  const std::vector<Files> folders = {
      {{"worktodo.txt", line}, {"worktodo-1.txt", line}},
      {{"mfaktc.ini", ""}, {"mfakto.ini", ""}},
      {{"mfaktc.ini", ""}, {"worktodo-0.txt", line}},
      {{"prime.ini", primeNetIni("prpll")}, {"worktodo.add", line}},
      {{"prime.ini", primeNetIni("gpuowl")}, {"worktodo-0.txt", line}},
      {{"prime.ini", "[PrimeNet]\ngpuowl = True\nmfakto = 1"}},
  };
  for (const Files& files : folders) {
    const std::string refusal = readingOf(files);
    INFO(refusal);
    CHECK(countOf(refusal, "two ways") == 1);
    for (const auto& file : files) CHECK(countOf(refusal, file.first) != 0);
  }
}

TEST_CASE("the settings in an ini file work, or are named as ignored") {
  const WorkFolder folder;
  folder.write(
      "mfaktc.ini",
      "\xef\xbb\xbfV5UserID=alice\r\nComputerID=old\r\nStopAfterFactor=0 # all\r\nGridSize=3\r\nStages=1");
  const Options options = readOptions({"-dir", folder.path().string(), "-cpu", "new"});
  CHECK(options.queues.at(0).reporter.user == "alice");
  CHECK(options.queues.at(0).reporter.computer == "new");
  CHECK(options.job.of<FactorSettings>().wholeRange);
  CHECK(options.notices.at(0).ends_with("are ignored: GridSize, Stages"));
}

TEST_CASE("in PRPLL's folder each queue has its results and log, and PRPLL's work goes on") {
  const WorkFolder folder;
  const std::string save(asText(prpllLucasLehmerSave(squared({1009, 4}, 500, -2), 500)));
  folder.write("ll-1009/1009-000000500.ll", save);
  folder.write("cert-1279/1279-000000010.cert", "OWL CERT 2");
  folder.write("p1-2203/2203-000000100.p1", "OWL P1 2");
  folder.write("M1279.cert", asText(Residue(1279, 7).bytes()));
  folder.write("worktodo-0.txt", "DoubleCheck=" + someId + ",1009,70,1\n");
  folder.write("worktodo-1.txt", "PRP=1,2,1013,-1\nCert=" + otherId + ",1,2,1279,-1,200\n");
  folder.write("config.txt", GENERATE("-workers 2", ""));
  CHECK(countOf(runIn(folder, {"-status"}), "queued") == 3);
  const std::string output = runIn(folder);

  CHECK(countOf(output, "this is PRPLL's folder") == 1);
  CHECK(countOf(output, "resumes at iteration 500") == 1);
  CHECK(std::regex_search(output, std::regex(R"(not continued.*: '\S*10\.cert', '\S*100\.p1'\n)")));
  REQUIRE(folder.results("results-0.txt").size() == 1);
  CHECK(folder.results("results-0.txt")[0].at("res64") == trueLucasLehmerRes64(1009));
  REQUIRE(folder.results("results-1.txt").size() == 2);
  CHECK(countOf(folder.read("results-1.txt"), otherId) == 1);
  CHECK(countOf(folder.read("gpuowl-1.log"), "M( 1279 ) Cert") == 1);
  CHECK(countOf(folder.read("gpuowl-0.log"), "M( 1279 )") == 0);
  for (const char* const name : {"worktodo-0.txt", "worktodo-1.txt", "results.txt"})
    CHECK(folder.read(name).empty());
  CHECK(folder.read("kept/1009-ll-shift0/1009-000000500.ll") == save);
  CHECK(folder.read("cert-1279/1279-000000010.cert") == "OWL CERT 2");
}

TEST_CASE("a job that a stop left unrecorded goes to its own queue's results, once") {
  const WorkFolder folder;
  const std::string line = "DoubleCheck=" + someId + ",1009\n";
  folder.write("worktodo-0.txt", "");
  folder.write("worktodo-1.txt", line);
  RunningProgram program(folder.path(), {"-wait"});
  REQUIRE(program.waitForOutput("waiting for work"));
  folder.write("results-1.txt.lck", "");
  folder.write("worktodo-1.add", "DoubleCheck=1013\n");
  REQUIRE(program.waitForOutput("results-1.txt.lck"));
  program.stop();
  program.wait();
  fs::remove(folder / "results-1.txt.lck");
  // AutoPrimeNet's copy still answers a line that comes back, in any queue.
  fs::rename(folder / "results-1.txt", folder / "results_sent-1.txt");
  folder.write("worktodo-0.txt", line);
  runIn(folder);
  CHECK(folder.results("results-0.txt").empty());
  REQUIRE(folder.results("results-1.txt").size() == 1);
  CHECK(folder.results("results-1.txt")[0].at("exponent") == 1013);
}

TEST_CASE("PRPLL's own queues are worked beside its pool") {
  const WorkFolder folder;
  folder.write("pool/worktodo.txt", "DoubleCheck=1013");
  folder.write("worktodo-0.txt", "DoubleCheck=1009");
  runIn(folder, {"-pool", "pool"});
  CHECK(folder.results("results-0.txt").at(0).at("exponent") == 1009);
  CHECK(folder.results("pool/results.txt").at(0).at("exponent") == 1013);
}

TEST_CASE("each test's progress shows in a note that is no checkpoint, until the test ends") {
  const WorkFolder folder;
  const std::string lines = "DoubleCheck=4001\nPRP=4003\n";
  fs::path place;
  std::vector<std::string> arguments = {"-workers", "2"};
  std::string lucasLehmer = "OWL LL 1 E=4001 k=1000 CRC=0";
  std::string prp = R"(OWL PRP 12 4003 1000 \d+ [\da-f]{16} \d+ \d+)";
  SECTION("for --gpuowl") { folder.write("worktodo.txt", lines); }
  SECTION("in a pool") {
    place = "pool";
    arguments.insert(arguments.end(), {"-pool", "pool"});
    folder.write("pool/worktodo.txt", lines);
  }
  SECTION("for --prpll") {
    folder.write("worktodo-0.txt", lines);
    lucasLehmer = R"(OWL LL 13 N=1\*2\^4001-1 k=1000 time=\d+\.\d+)";
    prp = R"(OWL PRP 13 N=1\*2\^4003-1 k=1000 block=\d+ res64=[\da-f]{16} err=\d+ time=\d+\.\d+)";
  }
  std::vector<std::string> partly = arguments;
  partly.insert(partly.end(), {"-iters", "500"});
  INFO(runIn(folder, partly));
  INFO(runIn(folder, partly));
  CHECK(isNote(folder, place / "progress-4001/4001-000001000.ll", lucasLehmer));
  CHECK(isNote(folder, place / "progress-4003/4003-000001000.prp", prp));
  CHECK_FALSE(folder.has(place / "progress-4001/4001-000000500.ll"));
  if (!place.empty()) CHECK(countOf(folder.read("pool/gpuowl.log"), " 4003 OK 1000 24.98% ") != 0);
  runIn(folder, arguments);
  CHECK_FALSE(folder.has(place / "progress-4001"));
  CHECK_FALSE(folder.has(place / "progress-4003"));
}

TEST_CASE("the checksum of a factoring result is mfaktc's") {
  const Json result = {{"exponent", 1009}, {"factors", {"3454817"}}, {"bitlo", 21},
                       {"bithi", 22},      {"rangecomplete", true},  {"timestamp", "2027-01-02 10:00:00"}};
  CHECK(factoringChecksum(result, "1.0") == "73B8CDD9");
}

// 2^1009-1 has the factors 3454817, of 22 bits and in class 1712, and 198582684439, of 38 bits.
TEST_CASE("a search goes on from mfaktc's or mfakto's save, and from no other") {
  struct Case {
    std::string name;
    std::string save;
    std::string outcome;
  };
  const auto [name, save, outcome] =
      GENERATE(Case{"M1009_20-23_4620.ckp", mfaktcSave("M1009 20 23 4620 0.24: 1711 0 0 50"),
                    "the factor 3454817, searched from 2^20 to 2^23"},
               Case{"M1009_20-23_4620.ckp", mfaktcSave("M1009 20 23 4620 0.24: 1712 0 0 50"), "no factor"},
               Case{"M1009_20-21_4620.ckp", mfaktcSave("M1009 20 21 4620 0.24: 4619 0 0 50"),
                    "the factor 3454817, searched from 2^20 to 2^22"},
               Case{"M1009.ckp", mfaktcSave("1009 20 23 4620 mfakto 0.16: 2000 1 3454817 50") + "\r\n",
                    "the factor 3454817, searched from 2^20 to 2^23"});
  const WorkFolder folder;
  folder.write("mfaktc.ini", "");
  folder.write("worktodo.txt", "Factor=" + someId + ",1009,20,23\n");
  folder.write(name, save);
  CHECK(countOf(runIn(folder, {"-status"}), "importable; the save '" + name) == 1);
  const std::string output = runIn(folder);
  INFO(output);
  CHECK(countOf(output, "M( 1009 ) has " + outcome) == 1);
  CHECK(folder.read("kept/1009-tf-imported/" + name) == save);
  CHECK_FALSE(folder.has("M1009_20-23_4620.ckp"));
  const Json result = Json::parse(folder.read("results.json.txt"));
  CHECK(result.at("checksum").at("checksum") ==
        factoringChecksum(result, result.at("program").at("version").get<std::string>()));

  for (const std::string& wrong :
       {"M1009 20 23 4620 0.24: 1712 0 0 50 00000000" + std::string(),
        mfaktcSave("M1009 20 23 420 0.24: 400 0 0 50"), mfaktcSave("M1009 21 23 4620 0.24: 9 0 0 50"),
        mfaktcSave("M1009 20 24 4620 0.24: 9 0 0 50"), mfaktcSave("M1013 20 23 4620 0.24: 9 0 0 50"),
        mfaktcSave("M1009 20 23 4620 0.24: 4620 0 0 50"), mfaktcSave("M1009 20 23 4620 0.24: 9 1 3454819 50"),
        mfaktcSave("M1009 20 23 4620 0.21: 9 1"),
        mfaktcProgressNote(Layout::mfakto, {1009, 20, 23}, {0.5, 1}).text}) {
    CAPTURE(wrong);
    folder.write("save", wrong);
    CHECK_THROWS_AS(readMfaktcSave(folder / "save", {1009, 20, 23}), InputError);
  }
}

TEST_CASE("a search shows its progress under the name of the old program's save, which moves to kept/") {
  const auto [mode, name, start] = GENERATE(table<std::string, std::string, std::string>(
      {{"mfaktc", "M1000003_69-70_4620.ckp", "M1000003 69 70 4620 "},
       {"mfakto", "M1000003.ckp", "1000003 69 70 4620 mfakto "}}));
  const WorkFolder folder;
  folder.write("prime.ini", primeNetIni(mode));
  folder.write("worktodo.txt", "Factor=1000003,69,70\n");
  const std::string save = mfaktcSave(start + "0.24: 2310 0 0 50");
  folder.write(name, save);
  RunningProgram program(folder.path(), {"-device", "0"});
  REQUIRE(program.waitForOutput("is moved to"));
  program.stop();
  CHECK(program.wait().exitCode == 0);
  CHECK(isNote(folder, name, start + R"([^\s:]+: 23\d\d 0 0 \d+ [\dA-F]{8})"));
  CHECK(folder.read("kept/1000003-tf-imported/" + name) == save);
  CHECK(countOf(runIn(folder, {"-status"}), "stopped, 50.") == 1);
}

TEST_CASE("a PRP test goes on from gpuowl 6's or 7.0's save, with its errors") {
  const WorkFolder folder;
  const bool seven = GENERATE(false, true);
  const u64 res64 = squared({1009, 3}, 800).res64();
  folder.write(seven ? "1009/1009-000000800.prp" : "1009/1009.owl",
               asText(gpuowl6PrpSave(gerbiczProduct(1009, 800, 400), 800, 400, res64, 2, seven)));
  folder.write("worktodo.txt", "1009\n");
  CHECK(countOf(runIn(folder), "resumes at iteration 800") == 1);
  CHECK(folder.results().at(0).at("res64") == "17e68fd77e2cee81");
  CHECK(folder.results().at(0).at("error-code") == "00200000");
}

TEST_CASE("an imported error code reaches the result whole, over a resume") {
  const WorkFolder folder;
  folder.write("p0001009", asText(prime95Save(squared({1009, 4}, 9, -2), 9, 5, 0xc1238527)));
  runIn(folder, {"1009", "-iters", "100"});
  runIn(folder, {"1009"});
  CHECK(folder.results().at(0).at("error-code") == "C1238527");
}

TEST_CASE("each residue type gives its own power of 3, and has its own checkpoints") {
  const u32 exponent = GENERATE(1009, 1279);
  const WorkFolder folder;
  std::string lines;
  for (const u32 type : {4, 3, 2, 1})
    lines += fmt::format("PRPDC={},1,2,{},-1,70,0,3,{}\n", someId, exponent, type);
  folder.write("worktodo.txt", lines);
  runIn(folder, {"-iters", "500"});
  runIn(folder, {"-prp", std::to_string(exponent)});
  CHECK(countOf(runIn(folder), "resumes at iteration 500") == 1);

  const mpz_class modulus = mersenneNumber(exponent);
  const mpz_class powers[] = {modulus - 1, (modulus - 1) / 2, modulus + 1, (modulus + 1) / 2};
  std::multiset<u32> types;
  for (const nlohmann::json& result : folder.results()) {
    if (result.at("worktype") == "LL") continue;
    const u32 type = *types.insert(result.at("residue-type").get<u32>());
    CHECK(result.at("res64") == fmt::format("{:016x}", toU64(powerModulo(3, powers[type - 1], modulus))));
    CHECK(result.at("status") == (exponent == 1279 ? "P" : "C"));
    CHECK(result.contains("proof") == (type == 1));
    if (exponent == 1009 && type == 4) CHECK(result.at("res64") == "ec86d1a9dfe880fd");
  }
  CHECK(types == std::multiset<u32>{1, 2, 3, 4});
}

TEST_CASE("-wait takes up work as it comes, also in a folder that only then shows whose it is") {
  const WorkFolder folder;
  RunningProgram program(folder.path(), {"-wait"});
  REQUIRE(program.waitForOutput("waiting for work"));
  folder.write("prime.ini", primeNetIni("prpll"));
  folder.write("worktodo-1.add", "DoubleCheck=1009\n");
  REQUIRE(program.waitForOutput("M( 1009 )"));
  folder.write("worktodo-1.add", "DoubleCheck=1013\n");
  REQUIRE(program.waitForOutput("M( 1013 )"));
  program.stop();
  CHECK(program.wait().exitCode == 0);
  CHECK(folder.results("results-1.txt").size() == 2);
}

}  // namespace gpuowl
