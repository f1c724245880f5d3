#include "support/catch.h"

// tests/CMakeLists.txt runs this alone, and expects the reason and the exit code of a skip.
TEST_CASE("a skip ends its case", "[.skip]") {
  SKIP("on purpose");
  FAIL("the case went on");
}
