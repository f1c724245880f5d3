cmake_minimum_required(VERSION 3.22)
project(gpuowl VERSION 1.0.0 DESCRIPTION "Tests Mersenne numbers for primality on a GPU" LANGUAGES CXX)

option(GPUOWL_TESTS "Build the tests and the developer tools" OFF)
option(GPUOWL_FUZZ "Build the fuzzers" OFF)
option(GPUOWL_ONE_DEFINITION "With GCC, fail if two files define one name differently" OFF)
option(GPUOWL_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# A few large files take a fraction of the time, most of which goes to the libraries' templates.
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 36 CACHE STRING "Sources that are compiled as one file; 0 for all of a target")
if(CMAKE_UNITY_BUILD)
  # GCC takes an included .cpp file for a header.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Contraction would break the error-free transformations behind the trigonometric tables.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off $<$<BOOL:${GPUOWL_WERROR}>:-Werror>)

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/sources.cmake)

find_sources(sources src)
list(REMOVE_ITEM sources ${PROJECT_SOURCE_DIR}/src/main.cpp)
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} cl/*.cl cl/*.plans selftest-data/*.csv)
embed_files(${PROJECT_BINARY_DIR}/embedded_files.cpp ${embedded})

add_library(gpuowl_core STATIC ${sources} ${PROJECT_BINARY_DIR}/embedded_files.cpp)
target_include_directories(gpuowl_core PUBLIC src)
target_link_libraries(gpuowl_core PUBLIC gpuowl_dependencies)
set_source_files_properties(${PROJECT_BINARY_DIR}/embedded_files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_custom_target(commit BYPRODUCTS commit/commit.h
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=commit/commit.h -P ${PROJECT_SOURCE_DIR}/cmake/commit.cmake VERBATIM)
add_dependencies(gpuowl_core commit)
set_source_files_properties(src/base/version.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUOWL_VERSION="${PROJECT_VERSION}" INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/commit)

add_executable(gpuowl src/main.cpp)
target_link_libraries(gpuowl PRIVATE gpuowl_core)

if(WIN32)
  include(cmake/windows_package.cmake)
else()
  include(cmake/package.cmake)
endif()

if(GPUOWL_ONE_DEFINITION AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  include(cmake/one_definition.cmake)
endif()
if(GPUOWL_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(NOT WIN32)
    add_subdirectory(tools)
  endif()
endif()
if(GPUOWL_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
