plumbline_folder(pl_reference pl_common SuiteSparse PkgConfig::Lapack OpenMP::OpenMP_C)
