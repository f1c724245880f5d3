# Each source file here is a program of its own, built as tools/NAME in the build folder.
file(GLOB tool_sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS tool_sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE gpuowl_core)
endforeach()
