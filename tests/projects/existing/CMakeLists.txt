# A project that knows nothing of shmemlab, with the habits of those that use rocSHMEM.
cmake_minimum_required(VERSION 3.21)
set(ROCM_PATH /opt/rocm CACHE PATH "")
set(CMAKE_CXX_COMPILER ${ROCM_PATH}/bin/hipcc)
project(existing LANGUAGES C CXX HIP)
if(${hip-lang_VERSION} VERSION_LESS 6)
  message(FATAL_ERROR "This HIP is too old")
endif()

list(APPEND CMAKE_PREFIX_PATH ${ROCM_PATH})
find_package(hip 6.0 CONFIG REQUIRED PATHS /opt/rocm NO_DEFAULT_PATH)
find_package(HIP MODULE REQUIRED)
find_package(rocshmem 2.0 REQUIRED)
find_package(MPI 3.0 REQUIRED COMPONENTS CXX)
find_library(SHMEM_LIBRARY sma REQUIRED)
find_path(SHMEM_HEADERS shmem.h REQUIRED)
add_compile_definitions(SHMEMLAB_LEAN_HEADERS)

add_subdirectory(library)

add_executable(gpu_sum main.cpp count.hip)
target_compile_options(gpu_sum PRIVATE --offload-arch=gfx90a -fgpu-rdc)
target_link_libraries(gpu_sum PRIVATE roc::rocshmem rocshmem::rocshmem hip::device MPI::MPI_CXX
                                      launcher -fgpu-rdc)

add_executable(neighbours neighbours.c)
target_include_directories(neighbours PRIVATE ${SHMEM_HEADERS})
target_link_libraries(neighbours ${SHMEM_LIBRARY})

enable_testing()
add_test(NAME gpu_sum COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 ${MPIEXEC_PREFLAGS}
                              $<TARGET_FILE:gpu_sum>)
add_test(NAME neighbours COMMAND ${MPIEXEC_EXECUTABLE} -np 3 --oversubscribe ./neighbours)
add_test(by_name mpirun -np 5 -x GREETING=mpirun ./neighbours)
