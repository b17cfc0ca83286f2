# The libraries that only the harness needs.

find_package(PkgConfig REQUIRED)
pkg_check_modules(Jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(Zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(Archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(Crypto REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(Curl REQUIRED libcurl) # for its header; fetch loads the library when it runs
if(PLUMBLINE_STATIC_ARCHIVE)
  # The shared library needs libxml2 and 30 MB of Unicode tables, for formats that we never read.
  find_library(Archive_STATIC libarchive.a HINTS ${Archive_LIBRARY_DIRS} REQUIRED)
  list(REMOVE_ITEM Archive_STATIC_LIBRARIES archive xml2)
  set_property(TARGET PkgConfig::Archive
    PROPERTY INTERFACE_LINK_LIBRARIES ${Archive_STATIC} ${Archive_STATIC_LIBRARIES})
endif()
find_package(benchmark REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)

# SuiteSparse 5 ships neither a CMake package nor pkg-config files.
find_path(SuiteSparse_INCLUDE_DIR cholmod.h PATH_SUFFIXES suitesparse REQUIRED)
add_library(SuiteSparse INTERFACE)
target_include_directories(SuiteSparse SYSTEM INTERFACE ${SuiteSparse_INCLUDE_DIR})
foreach(name spqr cholmod suitesparseconfig)
  find_library(SuiteSparse_${name} ${name} REQUIRED)
  target_link_libraries(SuiteSparse INTERFACE ${SuiteSparse_${name}})
endforeach()
