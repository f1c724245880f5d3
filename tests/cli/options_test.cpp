#include "cli/options.h"

#include "cli/flags.h"
#include "support/catch.h"
#include "support/work_folder.h"

namespace gpuowl {

namespace {

std::string refusalOf(const std::vector<std::string>& arguments) {
  try {
    readOptions(arguments);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace

TEST_CASE("flags reach the settings, in every spelling") {
  const Options options = readOptions({"-ITERS",
                                       "5",
                                       "--logstep=7",
                                       "-cl",
                                       "-DLOW_LDS -DX",
                                       "-twin",
                                       "77002949",
                                       "-fft",
                                       "4.5m",
                                       "-expect",
                                       "0xFCA9F7446881C716",
                                       "-savetime",
                                       "0.5",
                                       "-legacy",
                                       "-inject",
                                       "zero@3",
                                       "-inject",
                                       "two@4",
                                       "-shift",
                                       "0",
                                       "-time",
                                       "kernels"});
  CHECK(options.work->name() == "LL 77002949");
  const JobSettings& test = options.job;
  CHECK(test.iterations == 5U);
  CHECK(test.logStep == 7);
  CHECK(test.compilerOptions == "-DLOW_LDS -DX");
  CHECK(test.choices.twin == TwinMode::always);
  CHECK(test.engine.length == 4608 * 1024);
  CHECK(test.engine.legacy);
  CHECK(test.expected == 0xfca9f7446881c716);
  CHECK(test.saveInterval.value().count() == 0.5);
  CHECK(test.injections.size() == 2);
  CHECK(test.shift == 0U);
  CHECK(test.timeKernels);

  CHECK(readOptions({"-selftest", "quick"}).quick);
  CHECK_FALSE(readOptions({"-selftest", "-legacy"}).quick);
  CHECK(readOptions({"-bench", "44497,86243"}).exponents == std::vector<u32>{44497, 86243});
  CHECK(readOptions({"-tf", "1063,20,40"}).work->name() == "TF 1063 from 2^20 to 2^40");
}

TEST_CASE("flags that make no sense are refused by name") {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"-bogus"}, "unknown flag '-bogus'"},
      {{"--bogus"}, "unknown flag '--bogus'"},
      {{"-iter", "5"}, "unknown flag '-iter'"},
      {{"-verbose", "-bogus"}, "unknown flag '-bogus'"},
      {{"127", "-iters"}, "iters"},
      {{"127", "-iters", "-1"}, "-iters: the value must be a whole number"},
      {{"127", "-logstep", "0"}, "at least 1"},
      {{"127", "521"}, "cannot be done in one run"},
      {{"127", "-selftest"}, "cannot be done in one run"},
      {{"-selftest", "fast"}, "'quick'"},
      {{"-expect", "0123456789abcdef"}, "-expect needs one test"},
      {{"127", "-expect", "0123456789abcd__"}, "16 hex digits"},
      {{"127", "-savetime", "nan"}, "-savetime"},
      {{"127", "-csv", "x"}, "-bench"},
      {{"127", "-user", "Andr\xe9"}, "UTF-8"},
      {{"127", "-results", "no/such/results.txt"}, "no/such"},
      {{"127", "-results", "."}, "is a folder"},
      {{"-pool", "no such pool"}, "no such pool"},
      {{"-pool", ""}, "empty"},
      {{"-device", "gpu"}, "'gpu'"},
      {{"-prp", "127", "-proof", "14"}, "-proof"},
      {{"-tf", "1063,20,40", "-iters", "5"}, "-tf"},
      {{"-bench", "44497,44499"}, "44499 is not prime"},
  };
  for (const auto& [arguments, cause] : cases) {
    const std::string refusal = refusalOf(arguments);
    INFO(cause << " in: " << refusal);
    CHECK(countOf(refusal, cause) != 0);
  }
}

TEST_CASE("the command line wins over config.txt, and that over the pool's") {
  const WorkFolder folder;
  folder.write("my pool/config.txt", "-user pool -cpu pool -log 1\n-results all.txt");
  folder.write("config.txt",
               "\xef\xbb\xbf# mine\r\n\r\n  -USER O'Brien\t-pool \"my pool\" # shared\r\n-cpu 'C:\\box 1' "
               "-log 2 -d 1\r\n"
               "-save 7 -noclean -use A=1,B -block 1000 -use C -fft 1K:13:256\r\n! 1K:13:256 A=1");
  const Options options = readOptions({"-dir", folder.path().string(), "-log", "3"});
  CHECK(options.queue.reporter.user == "O'Brien");
  CHECK(options.queue.reporter.computer == "C:\\box 1");
  CHECK(options.queue.resultsName == "all.txt");
  CHECK(options.queue.pooled);
  CHECK(options.queue.folder == folder / "my pool");
  CHECK(options.job.logStep == 3);
  CHECK(options.job.choices.generations == 7U);
  CHECK(options.job.choices.keepAll == true);
  CHECK(options.devices.names == std::vector<std::string>{"1"});
  CHECK(options.notices.size() == 4);
}

TEST_CASE("what only tuned another program is ignored, with a notice") {
  const WorkFolder folder;
  for (const std::string flag : {"-cleanup",
                                 "-jacobi 1000000",
                                 "-maxBufs 100",
                                 "-D 330",
                                 "-fft +2",
                                 "-fft -1",
                                 "-fft 7M-8M",
                                 "-fft 256:13:1K,8M",
                                 "-fft 1:1K:8:256:202",
                                 "-fft 5.3M",
                                 "-from 20000",
                                 "-safeMath",
                                 "-unsafeMath",
                                 "-use NO_ASM,X=1",
                                 "-block 400",
                                 "-carry long",
                                 "-keep proof",
                                 "-smallest",
                                 "-cache",
                                 "-od -5",
                                 "-roe",
                                 "-verbose",
                                 "-v 10",
                                 "-tmpdir /x",
                                 "-autoverify 9",
                                 "-yield",
                                 "-nospin",
                                 "-binary x",
                                 "-mprimeDir x",
                                 "-mprimeStage2",
                                 "-mlucasDir x",
                                 "-mlucasStage2",
                                 "-prpPm1",
                                 "-progress",
                                 "-flush 100",
                                 "-profile",
                                 "-notime",
                                 "-ctune IN_WG=64",
                                 "-qtune",
                                 "-ztune",
                                 "-carryTune",
                                 "-roeTune",
                                 "-qroeTune"}) {
    CAPTURE(flag);
    folder.write("config.txt", "-d 1 " + flag + " -user alice");
    const Options options = readOptions({"-dir", folder.path().string()});
    CHECK(options.action == Action::queue);
    CHECK(options.devices.names == std::vector<std::string>{"1"});
    CHECK(options.job.engine.length == 0);
    CHECK(options.queue.reporter.user == "alice");
    REQUIRE(options.notices.size() == 1);
    CHECK(countOf(options.notices[0], "is ignored") == 1);
  }
  CHECK(countOf(refusalOf({"-fft", "5.3M"}), "no FFT of length") == 1);
  CHECK(countOf(refusalOf({"-fft", "-iters"}), "fft") != 0);
}

TEST_CASE("a wrong config.txt is refused with its line") {
  const WorkFolder folder;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"\n-bogus 1", "line 2: unknown flag '-bogus'"},
      {"-user John Smith", "line 1: 'Smith' belongs to no flag"},
      {"-user \"John", "line 1: a quote is not closed"},
      {"-dir x", "only on the command line"},
      {std::string("-\0d\0", 4), "UTF-16"},
      {std::string(1 << 20, '#'), "too large"},
  };
  for (const auto& [text, cause] : cases) {
    folder.write("config.txt", text);
    const std::string refusal = refusalOf({"-dir", folder.path().string()});
    INFO(cause << " in: " << refusal);
    CHECK(countOf(refusal, cause) == 1);
    CHECK(countOf(refusal, "config.txt") == 1);
  }
}

TEST_CASE("devices are chosen by number, UID or PCI address") {
  std::vector<Device> devices(3);
  for (u32 index = 0; index < devices.size(); ++index) {
    devices[index].index = index;
    devices[index].isGpu = index != 0;
  }
  devices[1].pci = "0000:0a:00.0";
  devices[2].pci = "0001:0a:00.0";
  devices[2].uid = "00112233aabb";
  const auto chosen = [&](const std::vector<std::string>& arguments) {
    std::string numbers;
    for (const Device& device : chooseDevices(readOptions(arguments).devices, devices)) {
      numbers += std::to_string(device.index);
    }
    return numbers;
  };
  CHECK(chosen({"-device", "ALL"}) == "12");
  CHECK(chosen({"-d", "2, 0"}) == "20");
  CHECK(chosen({"-pci", "0a:00.0"}) == "1");
  CHECK(chosen({"-pci", "00000001:0A:00.0"}) == "2");
  CHECK(chosen({"-uid", "GPU-00112233-AABB"}) == "2");
  CHECK(chosen({"-d", "0:1"}) == "2");
  CHECK_THROWS_AS(chosen({"-d", "1:0"}), InputError);
  CHECK_THROWS_AS(chosen({"-d", "3"}), InputError);
  CHECK_THROWS_AS(chosen({"-d", "1,1"}), InputError);
  CHECK_THROWS_AS(chosen({"-uid", ""}), InputError);
}

TEST_CASE("the manual has every flag") {
  std::ostringstream manual;
  manual << std::ifstream("docs/usage.md").rdbuf() << std::ifstream("docs/switching.md").rdbuf();
  for (const Flag& flag : allFlags()) {
    CAPTURE(std::string(flag.name));
    CHECK(countOf(manual.str(), fmt::format("`-{}`", flag.name)) +
              countOf(manual.str(), fmt::format("`-{} ", flag.name)) !=
          0);
  }
}

}  // namespace gpuowl
