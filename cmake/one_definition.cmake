# Fails the build if two files define one name differently, such as two classes of one name. Only GCC's link-time
# optimiser sees that. It reads a second form that each object holds, and stops before it would generate any code.
target_compile_options(gpuowl_core PRIVATE -flto -ffat-lto-objects)
target_link_options(gpuowl_core INTERFACE -fno-lto)
add_custom_command(
  OUTPUT one_definition.o
  COMMAND ${CMAKE_CXX_COMPILER} -r -flto -flinker-output=rel -Wodr -Werror=odr -Werror=lto-type-mismatch
    -o one_definition.o $<TARGET_OBJECTS:gpuowl_core>
  DEPENDS gpuowl_core
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(one_definition ALL DEPENDS one_definition.o)
