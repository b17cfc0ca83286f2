find_package(PkgConfig REQUIRED)
# OpenBLAS has LAPACKE inside it, unless a distribution such as Debian has split that off.
pkg_check_modules(OpenBlas REQUIRED openblas)
include(CheckLibraryExists)
check_library_exists("${OpenBlas_LINK_LIBRARIES}" LAPACKE_dpotrf "" OpenBlas_HAS_LAPACKE)
if(NOT OpenBlas_HAS_LAPACKE)
  set(lapacke lapacke)
endif()
pkg_check_modules(Lapack REQUIRED IMPORTED_TARGET GLOBAL ${lapacke} openblas)
find_package(OpenMP REQUIRED COMPONENTS C)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS api/*.c blocks/*.c shared/*.c cpu/*.c device/host.c)
if(PLUMBLINE_CUDA)
  file(GLOB_RECURSE gpu_sources CONFIGURE_DEPENDS *.cu gpu/*.c vendor/*.c tuned/*.c)
  list(APPEND sources ${gpu_sources} device/with_cuda.c)
else()
  list(APPEND sources device/without_cuda.c)
endif()

add_library(plumbline STATIC ${sources})
target_include_directories(plumbline
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(plumbline PRIVATE PkgConfig::Lapack OpenMP::OpenMP_C m)
if(PLUMBLINE_CUDA)
  target_link_libraries(plumbline PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cusolver CUDA::cusparse)
endif()
