# What cmake --install and CPack deliver. Nothing in it names its own prefix, so it can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(installed plumbline_shared)
if(PLUMBLINE_HARNESS)
  list(APPEND installed plumbline_program)
  install(TARGETS plumbline_program)
endif()
# Libraries outside the loader's own folders, such as CUDA's, stay where the build found them.
set_target_properties(${installed} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS plumbline_shared EXPORT Plumbline INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/plumbline TYPE INCLUDE)
set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/plumbline)
install(FILES LICENSE DESTINATION ${doc_folder} RENAME copyright)
install(FILES README.md DESTINATION ${doc_folder})
install(DIRECTORY docs examples DESTINATION ${doc_folder})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Plumbline)
install(EXPORT Plumbline NAMESPACE Plumbline:: FILE PlumblineConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(PlumblineConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/PlumblineConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH libdir_to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/plumbline.pc.in plumbline.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/plumbline.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME plumbline)
set(CPACK_PACKAGE_CONTACT "The Plumbline authors" CACHE STRING "The package's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(PLUMBLINE_HARNESS) # what the program runs or loads, and so is not seen to link
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "gnuplot-nox | gnuplot, libcurl4, ca-certificates")
endif()
set(CPACK_PACKAGE_DESCRIPTION
  "Checks GPU least-squares solvers against CPU references, times those that pass,
and provides solvers of its own as a C library.")
include(CPack)
