// The queues of one run, from which its workers take in turn: with as many workers as queues each queue has
// one, and with fewer none starves.
#pragma once

#include <atomic>
#include <deque>
#include <optional>
#include <span>

#include "work/work_queue.h"

namespace gpuowl {

struct Turn {
  WorkQueue* queue = nullptr;
  std::unique_ptr<ClaimedTask> task{};
};

// One thread at a time may use it, but any may call leave().
class QueueTurns {
 public:
  QueueTurns(std::span<WorkQueue* const> queues, Log log);

  // The task writes to its queue's log, with the prefix of `workerLog`. A queue that cannot be read throws
  // only if it is the only one.
  std::optional<Turn> take(SetAside& setAside, const Log& workerLog);
  // A task of that queue needs its worker no more.
  void leave(const WorkQueue& queue);

  // These are as of a take() that found nothing. Whether another look may find work, though none is added:
  bool mayGetWork() const;
  // A machine that has claimed a line has given no sign of life yet.
  bool mayFreeUp() const;
  void sayWaiting() const;
  Ending explainIdleness(bool didWork) const;

  // For what has been left undone so far.
  Ending ending() const;

 private:
  struct Entry {
    WorkQueue* queue = nullptr;
    std::atomic<u32> workers = 0;
    u64 lastTurn = 0;
    Offer offer{};
    Ending failure = Ending::clean;  // of reading it
  };

  Offer ask(Entry& entry, SetAside& setAside, const Log& workerLog);
  std::string names() const;

  std::deque<Entry> entries_;
  u64 turns_ = 0;
  Log log_;
  Notices notices_;
};

}  // namespace gpuowl
