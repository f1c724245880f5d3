// P-1 as users ask for it: by lines of the queue and by flags.
#include "cli/options.h"
#include "jobs/pm1/pm1_kind.h"
#include "support/catch.h"
#include "work/site.h"

namespace gpuowl::pm1 {

namespace {

Assignment parsed(const std::string& line) { return parseAssignment(line, allKinds()); }

}  // namespace

TEST_CASE("each form of a P-1 line names its job") {
  const auto [line, name] = GENERATE(table<std::string, std::string>({
      {"Pfactor=1,2,1009,-1,20,2", "P-1 1009"},
      {"pfactor = N/A, 1, 2, 1009, -1, 20.5, 1.3", "P-1 1009"},
      {"PFactor=1009", "P-1 1009"},
      {"PFactor=" + someId + ",1009,20,2", "P-1 1009"},
      {"B1=100;PFactor=1,2,1009,-1,20,2", "P-1 1009 B1=100"},
      {"B2=900;PFactor=1,2,1009,-1,20,0", "P-1 1009 B2=900"},
      {"B1=100,B2=900;Pfactor=1,2,1009,-1,20,2,\"3454817\"", "P-1 1009/3454817 B1=100 B2=900"},
      {"Pminus1=1,2,1009,-1,100,900", "P-1 1009 B1=100 B2=900"},
      {"PMinus1=" + someId + ",1,2,1009,-1,100,0,20", "P-1 1009 B1=100 B2=10000"},
      {"Pminus1=1,2,1009,-1,100,100,20,100,\"3454817\"", "P-1 1009/3454817 B1=100 B2=100"},
  }));
  CHECK(parsed(line).job->name() == name);
}

TEST_CASE("a wrong P-1 line is refused by its cause") {
  const auto [line, cause] = GENERATE(table<std::string, std::string>({
      {"Pfactor=1,2,1009,-1", "too few"},
      {"Pfactor=1,3,1009,-1,20,2", "only Mersenne"},
      {"Pfactor=1,2,1009,-1,20,2,\"7\"", "not a factor"},
      {"Pfactor=1,2,1001,-1,20,2", "not prime"},
      {"B1=1000,B2=999;Pfactor=1,2,1009,-1,20,2", "B2=999 is below B1=1000"},
      {"B1=100;Pminus1=1,2,1009,-1,100,900", "takes no prefix"},
      {"Pminus1=1,2,1009,-1,0,900", "needs a B1"},
      {"Pminus1=1,2,1009,-1,2,900", "B1 must be from 3"},
      {"Pminus1=1,2,1009,-1,100000001,0", "to 100000000"},
      {"Pminus1=1,2,1009,-1,100,4294967396", "to 4000000000"},
      {"Pminus1=1,2,1009,-1,1e3,0", "whole number"},
      {"Pminus1=1,2,1009,-1,100,-5", "whole number"},
  }));
  try {
    parsed(line).job->requireRunnable({});
    FAIL(line << " is taken");
  } catch (const InputError& error) {
    CHECK(countOf(error.what(), cause) == 1);
  }
}

TEST_CASE("P-1's flags are read, and wrong ones refused") {
  const TemporaryFolder folder;
  const auto read = [&](std::vector<std::string> words) {
    words.insert(words.end(), {"-dir", folder.path().string()});
    return readOptions(words);
  };
  const Options options =
      read({"-pm1", "1009,50", "-b2", "700", "-B1", "60", "-maxAlloc", "1.5g", "-iters", "9"});
  CHECK(options.work->name() == "P-1 1009 B1=50");
  CHECK(options.job.of<Settings>().bounds == Bounds{60, 700});
  CHECK(options.job.of<Settings>().memoryBytes == u64{1536} << 20);
  CHECK(parseMemory("800") == u64{800} << 20);
  CHECK(parseMemory("800 MB") == u64{800} << 20);
  CHECK(!parseMemory("0"));
  for (const char* size : {"", "G", "-4G", "4T", "1e3", "4,5G"})
    CHECK_THROWS_AS(parseMemory(size), InputError);
  for (const char* job : {"1009,9,8", "1009,1,5", "1009,5,9,9", "1009,,9", "1000", "2", "1009,701"})
    CHECK_THROWS_AS(read({"-pm1", job, "-B2", "700"}), InputError);
}

// 3454817 has k = 16 * 107, and 2^1277-1 has no known factor.
TEST_CASE("a test whose line wants P-1 gets it first, and a factor retires the test") {
  const auto [line, exponent] = GENERATE(table<std::string, u32>({{"PRP={},1,2,{},-1,20,1.3", 1009},
                                                                  {"PRP={},1,2,{},-1,20,1.3", 1277},
                                                                  {"DoubleCheck={},{},20,0", 1009},
                                                                  {"DoubleCheck={},{},20,0", 1277}}));
  Site site;
  site.write("worktodo.txt", "B1=20,B2=200;" + fmt::format(fmt::runtime(line), someId, exponent) + "\n");
  CHECK(site.work() == Ending::clean);
  const std::vector<nlohmann::json> results = site.results();
  REQUIRE(results.size() == (exponent == 1009 ? 1 : 2));
  CHECK((results[0]["worktype"] == "P-1" && results[0]["b1"] == 20 && results[0]["b2"] == 200));
  CHECK(results[0]["status"] == (exponent == 1009 ? "F" : "NF"));
  CHECK(results.back()["status"] == (exponent == 1009 ? "F" : "C"));
  CHECK(countOf(site.read("results.txt"), someId) == results.size());
  CHECK(site.read("worktodo.txt").empty());
  CHECK(site.saved().empty());
}

TEST_CASE("a cofactor's test is retired only by a new factor") {
  const u32 b2 = GENERATE(2000, 17'000);
  Site site;
  site.write("worktodo.txt", fmt::format("B1=2000,B2={};PRP=1,2,1009,-1,20,1,\"3454817\"\n", b2));
  CHECK(site.work() == Ending::clean);
  const std::vector<nlohmann::json> results = site.results();
  REQUIRE(results.size() == (b2 == 2000 ? 2 : 1));
  CHECK(results[0]["known-factors"] == nlohmann::json{"3454817"});
  CHECK(countOf(results[0].value("factors", nlohmann::json()).dump(), "3454817") == 0);
  CHECK(site.read("worktodo.txt").empty());
}

TEST_CASE("P-1 comes before a test only where it pays") {
  const TemporaryFolder folder;
  const auto comesFirst = [&](const std::string& line) {
    return kind().preliminary(parsed(line), {}, folder.path()).job != nullptr;
  };
  CHECK(comesFirst("PRP=1,2,140000041,-1,77,1"));
  CHECK(comesFirst("Test=140000041,77,0"));
  CHECK(!comesFirst("PRP=1,2,140000041,-1,99,0.01"));
  CHECK(!comesFirst("PRP=1,2,44497,-1,60,1"));
}

TEST_CASE("open bounds come from the flags, and a begun job keeps its own") {
  Site site;
  site.write("worktodo.txt", "Pfactor=1,2,1277,-1,60,1\n");
  site.job.of<Settings>().bounds = {300, 5000};
  site.job.iterations = 100;
  CHECK(site.work() == Ending::clean);
  CHECK(site.saved().at(0).detailText.starts_with("B1=300, B2=5000, in stage 1"));
  site.job = {};
  CHECK(site.work() == Ending::clean);
  CHECK((site.results().at(0)["b1"] == 300 && site.results().at(0)["b2"] == 5000));
}

TEST_CASE("the notes of progress give each stage as AutoPrimeNet reads it") {
  Site site;
  site.write("worktodo.txt", "Pminus1=1,2,1277,-1,300,32300\n");
  const auto noteAfter = [&](u32 iterations) {
    site.job.iterations = iterations;
    REQUIRE(site.work() == Ending::clean);
    const SavedJob saved = site.saved().at(0);
    return saved.job->progressNote(Layout::gpuowl, saved.progress).value();
  };
  const ProgressNote first = noteAfter(100);
  CHECK(first.name.filename() == "1277-300-100.p1");
  CHECK(first.text == "OWL P1 1 1277 300 100 444");
  CHECK(first.logLine.starts_with("1277 P1 100 22.52% "));
  const ProgressNote second = noteAfter(500);
  CHECK(second.name.filename() == "1277.p2.owl");
  CHECK(second.text.starts_with("OWL P2 1 1277 300 32300 0 2880 "));
  CHECK(countOf(second.logLine, "/1000: ") == 1);
  CHECK(second.logLine.ends_with("(after 1277 P1 444)"));
}

TEST_CASE("a factor from stage 1 ends a job that asks for no B2, and the result claims none") {
  Site site;
  site.write("worktodo.txt", "B1=107;Pfactor=1,2,1009,-1,20,1\n");
  site.job.of<Settings>().bounds.b2 = 100'000;
  CHECK(site.work() == Ending::clean);
  CHECK(site.results().at(0)["factors"] == nlohmann::json{"3454817"});
  CHECK(!site.results().at(0).contains("b2"));
}

}  // namespace gpuowl::pm1
