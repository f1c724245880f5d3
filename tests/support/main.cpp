#define CATCH_CONFIG_RUNNER
#include "support/catch.h"

int main(int argumentCount, char** arguments) { return Catch::Session().run(argumentCount, arguments); }
