# `cpack`: a Debian package of the component `program`. dpkg-shlibdeps finds its dependencies.
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/hannan RENAME copyright
  COMPONENT program)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME hannan)
set(CPACK_PACKAGE_CONTACT "The Hannan authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "referee for repeated games")
set(CPACK_PACKAGE_DESCRIPTION
  "A gRPC server that pays agents round by round and reports their regret,\nwith built-in games, learners and examples.")
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} ${PROJECT_NAME} program /)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "bubblewrap (>= 0.8)")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
