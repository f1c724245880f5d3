# Each source file here is a program of its own, built as tools/NAME in the build folder.
file(GLOB tool_sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS tool_sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE gpuowl_core)
endforeach()

target_link_libraries(time_baselines PRIVATE clFFT)
add_test(NAME clfft_baseline COMMAND time_baselines clfft 20011)
set_tests_properties(clfft_baseline PROPERTIES PASS_REGULAR_EXPRESSION "\n20011,[0-9]+K,[0-9]")
