# Everything but the C library and the OpenCL loader is linked statically, so that one binary runs on any
# distribution or Windows, and still finds the drivers that the system's own loader knows.
add_library(gpuowl_dependencies INTERFACE)
target_compile_definitions(gpuowl_dependencies INTERFACE
  CL_HPP_ENABLE_EXCEPTIONS CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120
  CL_TARGET_OPENCL_VERSION=120)

# The compiled half of fmt 9, or the headers alone of a later one.
function(add_fmt version headers)
  if(version MATCHES "^9")
    add_library(gpuowl_fmt STATIC ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/fmt_library.cpp)
    target_include_directories(gpuowl_fmt SYSTEM PUBLIC ${headers})
    # GCC 13 sees an overrun in fmt's big integers that is not there.
    target_compile_options(gpuowl_fmt PRIVATE -w)
  else()
    add_library(gpuowl_fmt INTERFACE)
    target_include_directories(gpuowl_fmt SYSTEM INTERFACE ${headers})
    target_compile_definitions(gpuowl_fmt INTERFACE FMT_HEADER_ONLY)
  endif()
  target_link_libraries(gpuowl_dependencies INTERFACE gpuowl_fmt)
endfunction()

if(WIN32)
  include(${CMAKE_CURRENT_LIST_DIR}/mingw_dependencies.cmake)
  return()
endif()

set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
# A vendor's loader often comes without the unversioned link that FindOpenCL looks for.
find_library(OpenCL_LIBRARY NAMES OpenCL libOpenCL.so.1)
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)

add_fmt(${fmt_VERSION} $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
foreach(name mpfr gmpxx gmp nettle z)
  find_library(${name}_archive ${CMAKE_STATIC_LIBRARY_PREFIX}${name}${CMAKE_STATIC_LIBRARY_SUFFIX} REQUIRED)
  target_link_libraries(gpuowl_dependencies INTERFACE ${${name}_archive})
endforeach()
target_link_libraries(gpuowl_dependencies INTERFACE
  Boost::program_options nlohmann_json::nlohmann_json OpenCL::OpenCL Threads::Threads)
target_link_options(gpuowl_dependencies INTERFACE -static-libstdc++ -static-libgcc)

if(GPUOWL_TESTS)
  find_package(Catch2 REQUIRED)
  # Debian's own CMake file for clFFT insists on Debian's OpenCL loader.
  find_library(clFFT_library clFFT REQUIRED)
  find_path(clFFT_headers clFFT.h REQUIRED)
  add_library(clFFT SHARED IMPORTED)
  set_target_properties(clFFT PROPERTIES
    IMPORTED_LOCATION ${clFFT_library} INTERFACE_INCLUDE_DIRECTORIES ${clFFT_headers})
endif()
