# What `cmake --install` and the Debian package from `cpack` hold.
include(GNUInstallDirs)

set(packaging ${PROJECT_SOURCE_DIR}/packaging)
add_custom_command(
  OUTPUT gpuowl.1 gpuowl.bash
  COMMAND ${packaging}/from-help $<TARGET_FILE:gpuowl> ${PROJECT_VERSION}
  DEPENDS gpuowl ${packaging}/from-help
  VERBATIM)
add_custom_target(manual ALL DEPENDS gpuowl.1 gpuowl.bash)

install(TARGETS gpuowl)
install(FILES ${PROJECT_BINARY_DIR}/gpuowl.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/gpuowl.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME gpuowl)
install(FILES ${packaging}/gpuowl@.service DESTINATION lib/systemd/user)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The gpuowl project")
set(CPACK_PACKAGE_DESCRIPTION "Lucas-Lehmer and probable-prime tests and trial factoring, with OpenCL.
An independent implementation, which shares no code with the original gpuOwL.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
include(CPack)
