plumbline_folder(pl_common PkgConfig::Jansson PkgConfig::Crypto m)
