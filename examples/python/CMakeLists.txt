# A Python module with a kernel, as it would be written for ROCm. On the emulator:
#
#   eval "$(shmemlab env)"
#   cmake -B build -DCMAKE_HIP_FLAGS=-fsanitize=shmem && cmake --build build
#   PYTHONPATH=build:$PYTHONPATH python3 -m pytest
cmake_minimum_required(VERSION 3.22)
project(shift LANGUAGES CXX HIP)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 REQUIRED)
find_package(rocshmem REQUIRED)

python_add_library(shift MODULE WITH_SOABI shift.hip)
target_compile_options(shift PRIVATE -fgpu-rdc)
target_link_options(shift PRIVATE -fgpu-rdc)
target_link_libraries(shift PRIVATE pybind11::headers roc::rocshmem)
