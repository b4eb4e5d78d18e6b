# A project of its own. Configure it with -Dhone_DIR=$(hone --cmake-dir).
cmake_minimum_required(VERSION 3.25)
project(kernels LANGUAGES CXX)

find_package(hone REQUIRED)
hone_add_python_library(kernels kernels.cpp)
