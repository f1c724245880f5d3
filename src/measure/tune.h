// -tune: the fastest plan of each number type for an exponent on this device.
#pragma once

#include "measure/settings.h"

namespace gpuowl {

// Times the most promising plans for about `seconds` an exponent, and stores the fastest one that is right.
void tune(OpenClBackend& backend, const MeasureSettings& settings, const Log& log, double seconds = 100);

}  // namespace gpuowl
