#include "opencl/throttle.h"

#include "support/catch.h"

namespace gpuowl {

TEST_CASE("a throttle rests in proportion, counts an overlap once, and saves up no idle time") {
  using namespace std::chrono_literals;
  const Throttle::Clock::time_point start(1h);
  Throttle throttle(0.25);
  throttle.count(start, 10ms);
  CHECK(throttle.restsUntil() == start + 40ms);
  throttle.count(start + 2ms, 3ms);
  CHECK(throttle.restsUntil() == start + 40ms);
  throttle.count(start + 5ms, 15ms);
  CHECK(throttle.restsUntil() == start + 80ms);
  throttle.count(start + 1min, 10ms);
  CHECK(throttle.restsUntil() == start + 1min + 40ms);
}

}  // namespace gpuowl
