# Of LLVM it takes only BLAKE3.
plait_stage(cache USES ir LINKS plait::llvm)
# The linker's hash of the whole binary is a part of every key.
target_link_options(plait_cache INTERFACE "LINKER:--build-id=sha1")
