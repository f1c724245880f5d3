# What the zip from `cpack` holds.
install(TARGETS gpuowl DESTINATION .)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION .)
install(DIRECTORY docs DESTINATION .)

set(CPACK_GENERATOR ZIP)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME gpuowl-${PROJECT_VERSION}-windows-x64)
include(CPack)
