plumbline_folder(pl_common PkgConfig::Jansson m)
