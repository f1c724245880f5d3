#include "work/queue_turns.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace gpuowl {

namespace fs = std::filesystem;

QueueTurns::QueueTurns(std::span<WorkQueue* const> queues, Log log) : log_(log), notices_(std::move(log)) {
  for (WorkQueue* const queue : queues) entries_.emplace_back().queue = queue;
}

std::optional<Turn> QueueTurns::take(SetAside& setAside, const Log& workerLog) {
  std::vector<std::tuple<u32, u64, size_t>> order;
  order.reserve(entries_.size());
  for (const Entry& entry : entries_) order.emplace_back(entry.workers.load(), entry.lastTurn, order.size());
  std::ranges::sort(order);
  for (const auto& [workers, lastTurn, index] : order) {
    Entry& entry = entries_[index];
    entry.offer = ask(entry, setAside, workerLog);
    if (!entry.offer.task) continue;
    ++entry.workers;
    entry.lastTurn = ++turns_;
    return Turn{entry.queue, std::move(entry.offer.task)};
  }
  return std::nullopt;
}

Offer QueueTurns::ask(Entry& entry, SetAside& setAside, const Log& workerLog) {
  entry.failure = Ending::clean;
  while (true) {
    try {
      return entry.queue->take(setAside, entry.queue->log().withPrefixOf(workerLog));
    } catch (const QueueChanged&) {
      // Read it again.
    } catch (const std::runtime_error&) {
      if (entries_.size() == 1) throw;
      const Failure failure = currentFailure();
      notices_.sayOnce(failure.cause);
      entry.failure = failure.ending;
      return {.unusable = 1};
    }
  }
}

void QueueTurns::leave(const WorkQueue& queue) {
  --std::ranges::find(entries_, &queue, &Entry::queue)->workers;
}

bool QueueTurns::mayGetWork() const {
  return mayFreeUp() || std::ranges::any_of(entries_, [](const Entry& entry) {
           return entry.offer.locked || (entry.offer.busy != 0 && entry.queue->settings().awaitOthers);
         });
}

bool QueueTurns::mayFreeUp() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) { return entry.offer.mayFreeUp; });
}

std::string QueueTurns::names() const {
  std::string text;
  for (const Entry& entry : entries_) {
    text += fmt::format("{}'{}'", text.empty() ? "" : " or ", fs::absolute(entry.queue->file()).string());
  }
  return text;
}

void QueueTurns::sayWaiting() const { log_.write("waiting for work in " + names()); }

Ending QueueTurns::explainIdleness(bool didWork) const {
  bool busy = false;
  bool unusable = false;
  bool exists = false;
  for (const Entry& entry : entries_) {
    // Whoever awaits the others reports on the whole.
    if (entry.queue->settings().awaitOthers) return Ending::clean;
    busy |= entry.offer.busy != 0;
    unusable |= entry.offer.unusable != 0;
    exists |= fs::exists(entry.queue->file());
  }
  if (busy || didWork) {
    log_.write(fmt::format("no {}work in {}{}", didWork ? "more " : "", names(),
                           busy       ? " that others have not taken"
                           : unusable ? " but what stays undone; gpuowl -status says why"
                                      : ""));
    return Ending::clean;
  }
  log_.error(
      fmt::format("no work: {} {}. Put a line such as DoubleCheck=77002949 or PRP=1,2,136279841,-1 in it, "
                  "or give an exponent: gpuowl 44497",
                  names(),
                  !exists    ? "does not exist"
                  : unusable ? "has no usable line"
                             : "has no line for this program"));
  // A queue that has been worked through is no mistake.
  return exists ? Ending::clean : Ending::refused;
}

Ending QueueTurns::ending() const {
  Ending worst = Ending::clean;
  for (const Entry& entry : entries_) worst = std::max({worst, entry.failure, entry.queue->ending()});
  return worst;
}

}  // namespace gpuowl
