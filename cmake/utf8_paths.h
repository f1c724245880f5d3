// Read before every source file in the Windows build. GCC 12.2's library writes a path as UTF-8 but reads one
// as Latin-1 (its bug 95048). This is the repair from later releases, in one place rather than at each
// conversion.
#pragma once

#include <filesystem>

#if _GLIBCXX_RELEASE < 13
template <>
inline auto std::filesystem::path::_S_convert<char>(const char* first, const char* last) {
  return __detail::__wstr_from_utf8(std::string_view(first, last - first));
}
#endif
