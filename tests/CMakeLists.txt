# One test program for each folder, named test_FOLDER; support/ holds what they share.

# The tests spend their time in the product, so optimising them only slows the build.
add_compile_options(-O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC gpuowl_core Catch2::Catch2)
set_source_files_properties(support/program.cpp PROPERTIES COMPILE_DEFINITIONS GPUOWL_PROGRAM="$<TARGET_FILE:gpuowl>")

file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
foreach(source IN LISTS test_sources)
  cmake_path(GET source PARENT_PATH folder)
  if(NOT TARGET test_${folder})
    add_executable(test_${folder})
    target_link_libraries(test_${folder} PRIVATE test_support)
    add_dependencies(test_${folder} gpuowl)
    add_test(NAME ${folder} COMMAND test_${folder} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
  target_sources(test_${folder} PRIVATE ${source})
endforeach()

if(TARGET test_engine)
  target_link_libraries(test_engine PRIVATE clFFT)
endif()

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR})
