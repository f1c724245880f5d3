#include "work/worktodo.h"

#include "jobs/kinds.h"
#include "support/catch.h"
#include "work/work_kind.h"

namespace gpuowl {

namespace {

const std::string lineId = "0123456789ABCDEF0123456789ABCDEF";

std::vector<WorkLine> linesOf(std::string_view text) { return parseWorktodo(text, allKinds()); }

std::string problemOf(const std::string& line) { return linesOf(line).at(0).problem; }

}  // namespace

TEST_CASE("every form of a work line is understood") {
  struct Form {
    std::string line;
    std::string work;
    std::string id{};
    bool wantsPm1 = false;
  };
  const std::vector<Form> forms = {
      {"Test=77000003", "LL 77000003"},
      {"Test=77000003,76", "LL 77000003"},
      {"Test=" + lineId + ",77000003,76,0", "LL 77000003", lineId, true},
      {"DoubleCheck=" + lineId + ",77000003,76", "LL 77000003", lineId},
      {"doublecheck = 0123456789abcdef0123456789abcdef , 77000003 , 76 , 1", "LL 77000003", lineId},
      {"TEST=n/a,77000003", "LL 77000003"},
      {"Test=0,77000003,76,1", "LL 77000003"},
      {"Test=" + std::string(32, '0') + ",77000003", "LL 77000003"},
      {"Test=" + std::string(32, '1') + ",77000003", "LL 77000003", std::string(32, '1')},
      {"B1=1000000,B2=30000000;Test=77000003,76,0", "LL 77000003", "", true},
      {"Test=" + lineId + ",FFT2=4M,EXT=x,77000003,76,1", "LL 77000003", lineId},
      {"\xef\xbb\xbf\tTest=77000003\xc2\xa0", "LL 77000003"},
      {"PRP=77000003", "PRP 77000003"},
      {"PRP=1,2,77000003,-1", "PRP 77000003"},
      {"PRP=" + lineId + ",1,2,77000003,-1,77,1.3", "PRP 77000003", lineId, true},
      {"PRPDC=" + lineId + ",1,2,77000003,-1,77,0,3,1", "PRP 77000003", lineId},
      {"PRP=N/A,1,2,1063,-1,99,0,3,5,\"1485761479\"", "PRP 1063/1485761479"},
      {"PRP=1,2,29,-1, \"233, 01103\"", "PRP 29/233/1103"},
      {"CERT=" + lineId + ",1,2,77000003,-1,75196", "Cert 77000003 of 75196 squarings", lineId},
      {"Factor=" + lineId + ",4294967291,70,72", "TF 4294967291 from 2^70 to 2^72", lineId},
      {"Factor=" + lineId + ",1063,40,42,\"1485761479\"", "TF 1063 from 2^40 to 2^42", lineId},
      // CUDALucas's
      {"DoubleCheck=" + lineId + ",1009,1440K", "LL 1009", lineId},
      {"DoubleCheck=N/A,1009,70,1,2m", "LL 1009"},
      {"Test=1440K,1009", "LL 1009"},
      {"Test=1009 // note, with = and \"", "LL 1009"},
      {"Test=1009,70,0# note", "LL 1009", "", true},
      // mfaktc's
      {"Factor=M1009,1,30", "TF 1009 from 2^1 to 2^30"},
      {"Factor=bla,M1009,1,30 \\\\ note", "TF 1009 from 2^1 to 2^30"},
      // gpuowl 6's and PRPLL's
      {"1009", "PRP 1009"},
      {"1009,70", "PRP 1009"},
      {"PRP=" + lineId + ",1009,70,2", "PRP 1009", lineId, true},
      {"PRP=,1,2,1009,-1,70,0", "PRP 1009"},
      {"DoubleCheck=" + lineId + ",1,2,1009,-1,70,0", "LL 1009", lineId, true},
      {"PRPDC=" + lineId + ",1,2,1009,-1,70,0,3,4", "PRP 1009 of residue type 4", lineId},
      {"PRPDC=1,2,1009,-1,70,0,3,5", "PRP 1009"},
  };
  for (const Form& form : forms) {
    CAPTURE(form.line, problemOf(form.line));
    const Assignment assignment = linesOf(form.line).at(0).assignment.value();
    CHECK(assignment.job->name() == form.work);
    CHECK(assignment.id == form.id);
    CHECK(assignment.wish.has_value() == form.wantsPm1);
  }
  CHECK(parseAssignment("Test=127", allKinds()).firstTime);
  CHECK_FALSE(parseAssignment("DoubleCheck=127", allKinds()).firstTime);
}

TEST_CASE("a line keeps its comment when it changes, and says what of it is ignored") {
  CHECK(parseAssignment("Test=1,2,1009,-1,70,0,4K // 0", allKinds()).wish.value().lineWhenDone ==
        "Test=1,2,1009,-1,70,1,4K // 0");
  CHECK(parseAssignment("Test=1009,1440K", allKinds()).notice.starts_with("'1440K'"));
  CHECK(parseAssignment("Test=FFT2=4M,1009", allKinds()).notice.starts_with("'FFT2=4M'"));
  CHECK(parseAssignment("Test=1009", allKinds()).notice.empty());
  CHECK(linesOf("\\\\ note\n// note").empty());
}

TEST_CASE("a wrong line is refused by its cause") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"Test 77000003", "no '='"},
      {"77,000,003", "without commas"},
      {"77,213", "too few"},
      {"PRP=1,2,61", "too few"},
      {"Test=77M", "'77M'"},
      {"Test=77M,73", "'77M'"},
      {"Test=1,3,77000003,-1", "only Mersenne"},
      {"Factor=1063,20,30,40", "too many"},
      {"Verify=1063-3.proof", "-verify FILE"},
      {"ECM2=1,2,1277,-1,50000,0,100", "another program"},
      {"Tset=77000003", "kinds of work"},
      {"Test=11,213", "depth of trial factoring"},
      {"Test=", "whole number"},
      {"Test=N/A", "too few"},
      {"Test=1e8", "'1e8'"},
      {"Test=-5", "'-5'"},
      {"Test=77,000,003", "without commas"},
      {"Test=4294967423", "past the limit"},
      {"Test=" + lineId.substr(1) + ",77000003", "32 hex digits"},
      {"Test=13,77000003,76", "depth of trial factoring"},
      {"Test=77000003,76,1,1", "too many"},
      {"PRP=3,2,77000003,-1", "only Mersenne"},
      {"PRP=1,2,77000003,1", "only Mersenne"},
      {"PRP=1,2,77000003,-1,77,nan", "tests saved"},
      {"PRP=1,2,77000003,-1,77,0,5,1", "base 5"},
      {"PRP=1,2,77000003,-1,77,0,3,6", "residue type"},
      {"PRP=1,2,1063,-1,99,0,3,4,\"1485761479\"", "residue type 4"},
      {"PRP=1,2,1063,-1,99,0,3,1,\"1485761479\"", "residue type 1"},
      {"PRP=1,2,1063,-1,\"1485761479", "in quotes"},
      {"PRP=1,2,1063,-1,\"0x10\"", "not a number"},
      {"Cert=1,2,1063,-1,0", "at least 1"},
      {"Factor=1063,70", "too few"},
      {"Test=" + std::string(100'000, '1'), "longer than"},
  };
  for (const auto& [line, cause] : cases) {
    const std::string problem = problemOf(line);
    INFO(line.substr(0, 80) + ": " + problem);
    CHECK(problem.find(cause) != std::string::npos);
  }
}

TEST_CASE("what is not a text file is refused whole") {
  CHECK_THROWS_AS(linesOf(std::string("\xff\xfeT\0e\0", 6)), InputError);
  CHECK_THROWS_AS(linesOf(std::string(1'000'001, '\n')), InputError);
}

TEST_CASE("removing a line leaves every other byte") {
  const std::string text = "\xef\xbb\xbf# mine \r\n[Worker #1]\rTest=127\r\n\n  ECM2=x \xff\nTest=521";
  const std::vector<WorkLine> lines = linesOf(text);
  REQUIRE(lines.size() == 3);
  CHECK(lines[2].text.number == 6);
  CHECK(edited(text, {{&lines[0], ""}}) == "\xef\xbb\xbf# mine \r\n[Worker #1]\r\n  ECM2=x \xff\nTest=521");
  CHECK(edited(text, {{&lines[0], ""}, {&lines[2], ""}}) ==
        "\xef\xbb\xbf# mine \r\n[Worker #1]\r\n  ECM2=x \xff\n");
}

}  // namespace gpuowl
