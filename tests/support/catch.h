// Debian 12 ships Catch2 version 2 and later distributions version 3; the tests use what both offer, and
// version 3's SKIP.
#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>

namespace gpuowl {
[[noreturn]] void skipTestCase(const std::string& reason);
}

// Prints the reason and ends the case, or within a section or a generator's round only that.
#define SKIP(reason) ::gpuowl::skipTestCase(reason)
#endif
