# libFuzzer targets, with the address and undefined-behaviour sanitizers; they need Clang (see README.md).
add_compile_options(-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -ffunction-sections)
# Dropping the functions that no parser reaches spares us compiling all that they call.
add_link_options(-fsanitize=address,undefined LINKER:--gc-sections)

set(patterns base/*.cpp store/*.cpp engine/lengths.cpp primality/proof_file.cpp
  work/assignment.cpp work/text.cpp work/worktodo.cpp)
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/src/)
file(GLOB parser_sources CONFIGURE_DEPENDS ${patterns})
list(FILTER parser_sources EXCLUDE REGEX "/version.cpp$|_windows.cpp$")
add_library(fuzzed_parsers STATIC ${parser_sources})
target_include_directories(fuzzed_parsers PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(fuzzed_parsers PUBLIC _GLIBCXX_ASSERTIONS)
target_link_libraries(fuzzed_parsers PUBLIC gpuowl_dependencies)

add_executable(write_seeds write_seeds.cpp)
target_link_libraries(write_seeds PRIVATE fuzzed_parsers)
add_custom_command(TARGET write_seeds POST_BUILD COMMAND write_seeds ${CMAKE_CURRENT_BINARY_DIR}/corpus)

add_custom_target(fuzzers)
foreach(name saves proof worktodo)
  add_executable(fuzz_${name} fuzz_${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzzed_parsers)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name} write_seeds)
endforeach()
