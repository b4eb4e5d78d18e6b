# What hone builds against. scripts/install-packages.sh installs all of it on Debian and Ubuntu.
find_package(Boost 1.74 CONFIG REQUIRED GLOBAL)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_path(HONE_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# NLopt's CMake package has a different name and target on each distribution; its C API does not.
find_path(HONE_NLOPT_INCLUDE_DIR nlopt.h REQUIRED)
find_library(HONE_NLOPT_LIBRARY NAMES nlopt_cxx nlopt REQUIRED)

find_path(HONE_GMP_INCLUDE_DIR gmp.h REQUIRED)
find_library(HONE_GMP_LIBRARY gmp REQUIRED)
