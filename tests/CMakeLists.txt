# One test program, of which CTest runs the cases of each folder as one test; support/ holds what they share.

# The tests spend their time in the product, so optimising them only slows the build.
add_compile_options(-O0)

find_sources(support_sources support)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC gpuowl_core Catch2::Catch2)

file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
if(WIN32)
  # Those that deal with the system. The arithmetic there is left to the self-test.
  list(FILTER folders INCLUDE REGEX "^(base|cli|store|work)$")
endif()

add_executable(gpuowl_tests)
target_link_libraries(gpuowl_tests PRIVATE test_support $<TARGET_NAME_IF_EXISTS:clFFT>)
add_dependencies(gpuowl_tests gpuowl)
foreach(folder IN LISTS folders)
  find_sources(test_sources ${folder})
  target_sources(gpuowl_tests PRIVATE ${test_sources})
  # Catch2 can tag a case with its file's name. "~[.]" leaves out the hidden ones.
  list(FILTER test_sources INCLUDE REGEX "_test\\.cpp$")
  list(TRANSFORM test_sources REPLACE ".*/(.*)\\.cpp$" "[#\\1]~[.]")
  list(JOIN test_sources "," cases)
  add_test(NAME ${folder} COMMAND gpuowl_tests --filenames-as-tags ${cases} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # Catch2's exit code when every case has skipped.
  set_tests_properties(${folder} PROPERTIES SKIP_RETURN_CODE 4)
endforeach()

if(WIN32)
  set(GPUOWL_LINUX_PROGRAM "" CACHE FILEPATH "The Linux build, with which the Windows build shares its files")
  add_test(NAME wine COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wine_test.sh
    ${PROJECT_BINARY_DIR}/gpuowl-${PROJECT_VERSION}-windows-x64.zip ${GPUOWL_LINUX_PROGRAM})
  return()
endif()

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR})
add_test(NAME intel COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/intel_test.sh ${PROJECT_BINARY_DIR})
# Held to one core, that runtime may never start a kernel.
set_tests_properties(intel PROPERTIES SKIP_RETURN_CODE 4 TIMEOUT 1200)
# The longest start first.
set_tests_properties(engine intel jobs PROPERTIES COST 1000)
add_test(NAME skipping COMMAND sh -c "\"$0\" [.skip]; echo exit $?" $<TARGET_FILE:gpuowl_tests>)
set_tests_properties(skipping PROPERTIES PASS_REGULAR_EXPRESSION "SKIPPED.*on purpose.*exit 4")
