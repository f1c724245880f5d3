// Debian 12 ships Catch2 version 2 and later distributions version 3; the tests use what both offer.
#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif
