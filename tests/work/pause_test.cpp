#include <future>

#include "support/catch.h"
#include "work/samples.h"
#include "work/site.h"

namespace gpuowl {

namespace {

// Pauses the work at its first report of progress, and lets it go on once it is seen to be paused.
void workWithPause(Site& site) {
  bool asked = false;
  const auto progress = [&](const Job&, std::optional<TaskProgress> report) {
    if (!report || std::exchange(asked, true)) return;
    site.write("pause", "");
    // Until the next look for the file is due.
    sleepFor(std::chrono::milliseconds(300));
  };
  WorkQueue queue = site.queue();
  const std::vector<Worker> workers = {
      {.station = site.station, .progress = progress, .pauseFolder = site.path()}};
  auto ending = std::async(std::launch::async, [&] { return runQueue(queue, workers, site.log, {}); });
  while (site.said("is paused") == 0 &&
         ending.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready) {
  }

  const std::vector<SavedJob> saved = site.saved();
  std::filesystem::remove(site / "pause");
  CHECK(ending.get() == Ending::clean);
  INFO(site.log.captured());
  CHECK(site.said("goes on after the pause") == 1);
  CHECK((saved.size() == 1 && saved[0].running && !saved[0].finished));
}

}  // namespace

TEST_CASE("a pause saves a test and keeps its claim, and the result is right") {
  const Sample sample = GENERATE(lucasLehmerSample(1009), prpSample(1021), certSample(1013));
  Site site;
  sample.provide(site);
  site.write("worktodo.txt", sample.line(someId));
  workWithPause(site);
  REQUIRE(site.results().size() == 1);
  CHECK(sample.isRight(site.results().front()));
}

TEST_CASE("-iters counts from before a pause") {
  Site site;
  site.job.iterations = 700;
  site.write("worktodo.txt", "DoubleCheck=1009\n");
  workWithPause(site);
  CHECK(site.said("stopped and saved at iteration 700\n") == 1);
}

}  // namespace gpuowl
