# The libraries that only the harness needs.

find_package(PkgConfig REQUIRED)
pkg_check_modules(Jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(Archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(Crypto REQUIRED IMPORTED_TARGET libcrypto)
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
