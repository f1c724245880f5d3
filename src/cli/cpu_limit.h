// A machine whose GPU driver is missing, as in a container, would start on the CPU what takes it months.
#pragma once

#include <mutex>
#include <optional>

#include "work/effort.h"
#include "work/job_settings.h"

namespace gpuowl {

class Station;

// For a CPU that the user has not chosen, from any thread. Both references must outlive it.
class CpuLimit {
 public:
  CpuLimit(Station& station, const JobSettings& settings) : station_(station), settings_(settings) {}

  // Throws InputError if the work would take more than a week. The first large work has the CPU timed.
  void admit(Effort effort);

 private:
  double daysOfSquaring(const Effort& effort);
  double daysOfFactoring(const Effort& effort);

  Station& station_;
  const JobSettings& settings_;
  std::mutex mutex_;
  std::optional<double> secondsPerTransformWork_;
  std::optional<double> ghzDaysPerDay_;
};

}  // namespace gpuowl
