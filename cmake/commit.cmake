# Run as a script at every build: writes the source's commit into OUTPUT, which changes only if that does.

# git archive fills this in.
set(commit "$Format:%h$")
if(commit MATCHES "Format")
  execute_process(COMMAND git --git-dir=.git describe --always --dirty --abbrev=12 --exclude=*
    WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR}/.. OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT commit MATCHES "^[0-9a-f]+(-dirty)?$")
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "#define GPUOWL_COMMIT \"${commit}\"\n")
