plumbline_folder(pl_problems pl_common PkgConfig::Archive OpenMP::OpenMP_C)
