hone_add_layer(support .)
target_include_directories(hone_support SYSTEM PRIVATE ${HONE_XXHASH_INCLUDE_DIR})
