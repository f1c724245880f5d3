# libFuzzer targets, with the address and undefined-behaviour sanitizers; they need Clang (see README.md).
target_compile_options(gpuowl_core PUBLIC -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_compile_definitions(gpuowl_core PUBLIC _GLIBCXX_ASSERTIONS)
target_link_options(gpuowl_core INTERFACE -fsanitize=address,undefined)
include_directories(..)

add_executable(write_seeds write_seeds.cpp)
target_link_libraries(write_seeds PRIVATE gpuowl_core)
add_custom_command(TARGET write_seeds POST_BUILD COMMAND write_seeds ${CMAKE_CURRENT_BINARY_DIR}/corpus)

add_custom_target(fuzzers)
foreach(name saves proof worktodo)
  add_executable(fuzz_${name} fuzz_${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE gpuowl_core)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name} write_seeds)
endforeach()
