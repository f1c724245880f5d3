#include "base/system.h"
#include "cli/commands.h"

int main(int argumentCount, char** arguments) {
  const std::stop_source stop;
  gpuowl::catchStopSignals(stop);
  return gpuowl::runCommand({arguments + 1, arguments + argumentCount}, stop.get_token());
}
