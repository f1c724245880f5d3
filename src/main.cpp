#include "base/fatal.h"
#include "base/system.h"
#include "cli/commands.h"

int main(int argumentCount, char** arguments) {
  using namespace gpuowl;
  reserveStandardStreams();
  reportFatalErrors();
  const std::stop_source stop;
  catchStopSignals(stop);
  return runCommand(programArguments(argumentCount, arguments), stop.get_token());
}
