# embed_files(OUTPUT paths...) generates the definition of embeddedFiles() (src/base/embedded.h).
# The build runs this same file as a script whenever one of the embedded files changes.
if(CMAKE_SCRIPT_MODE_FILE)
  set(entries "")
  foreach(path IN LISTS paths)
    file(READ ${path} content)
    string(APPEND entries "      {\"${path}\", R\"embedded(${content})embedded\"},\n")
  endforeach()
  file(WRITE ${output} "#include \"base/embedded.h\"

const std::map<std::string_view, std::string_view>& gpuowl::embeddedFiles() {
  static const std::map<std::string_view, std::string_view> files{
${entries}  };
  return files;
}
")
  return()
endif()

function(embed_files output)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} "-Doutput=${output}" "-Dpaths=${ARGN}" -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    VERBATIM)
endfunction()
