# The libraries for Windows. tools/windows builds them in GPUOWL_MINGW_LIBRARIES; compiling needs none of them.
set(GPUOWL_MINGW_LIBRARIES "" CACHE PATH "Where tools/windows has built the libraries")

# They have the same source as Linux's, and so the same headers. But /usr/include as a whole would hide MinGW's own.
set(headers ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${headers})
file(GLOB gmp_header /usr/include/gmp.h /usr/include/*/gmp.h)
set(shared_headers boost catch2 CL fmt gmpxx.h mpfr.h nettle nlohmann)
list(TRANSFORM shared_headers PREPEND /usr/include/)
foreach(header IN LISTS shared_headers gmp_header)
  cmake_path(GET header FILENAME name)
  file(CREATE_LINK ${header} ${headers}/${name} SYMBOLIC)
endforeach()
target_include_directories(gpuowl_dependencies SYSTEM INTERFACE ${headers})
# The one line in which gmp.h differs.
target_compile_definitions(gpuowl_dependencies INTERFACE _LONG_LONG_LIMB=1)
target_compile_options(gpuowl_dependencies INTERFACE -include${CMAKE_CURRENT_LIST_DIR}/utf8_paths.h)
# Unoptimised, an object can have more sections than the plain format counts.
add_compile_options(-Wa,-mbig-obj)

file(STRINGS /usr/include/fmt/core.h fmt_version REGEX "define FMT_VERSION")
string(REGEX MATCH "[0-9]+$" fmt_version "${fmt_version}")
add_fmt("${fmt_version}" ${headers})

target_link_directories(gpuowl_dependencies INTERFACE ${GPUOWL_MINGW_LIBRARIES}/lib)
target_link_libraries(gpuowl_dependencies INTERFACE boost_program_options mpfr gmpxx gmp nettle z OpenCL)
# Drivers compile on our threads, which get the stack that they have on Linux.
target_link_options(gpuowl_dependencies INTERFACE -static LINKER:--stack,0x800000)

if(GPUOWL_TESTS)
  add_library(Catch2::Catch2 INTERFACE IMPORTED)
endif()
