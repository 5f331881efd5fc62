# Points a project's compilers, and its searches for rocSHMEM, HIP and MPI, at shmemlab. sim.cmake
# and its siblings include this.

include("${CMAKE_CURRENT_LIST_DIR}/installation.cmake")

foreach(_shmemlab_language C CXX HIP)
  if(NOT CMAKE_${_shmemlab_language}_COMPILER_LOADED)
    set(CMAKE_${_shmemlab_language}_COMPILER ${_shmemlab_${_shmemlab_language}_driver})
  endif()
endforeach()
# CMake forgets this one when it configures again.
set(CMAKE_HIP_COMPILER_ARG1 --backend=${SHMEMLAB_BACKEND})
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

set(CMAKE_HIP_PLATFORM amd)
set(CMAKE_HIP_COMPILER_ROCM_ROOT "${SHMEMLAB_COMPAT_DIR}")
set(CMAKE_HIP_ARCHITECTURES "${_shmemlab_gpus}" CACHE STRING "HIP architectures")

# These win over any path that a find_package names.
foreach(_shmemlab_name rocshmem ROCSHMEM rocSHMEM hip HIP hiprtc hsa-runtime64)
  string(TOLOWER ${_shmemlab_name} _shmemlab_folder)
  set(${_shmemlab_name}_DIR "${SHMEMLAB_COMPAT_DIR}/lib/cmake/${_shmemlab_folder}"
      CACHE PATH "shmemlab's package" FORCE)
endforeach()
set(shmemlab_DIR "${SHMEMLAB_PREFIX}/share/cmake/shmemlab" CACHE PATH "shmemlab's package" FORCE)
list(INSERT CMAKE_MODULE_PATH 0 "${SHMEMLAB_COMPAT_DIR}/lib/cmake/hip")
list(REMOVE_DUPLICATES CMAKE_MODULE_PATH)

# The header libraries come from the user's ROCm, whose other packages need a GPU. Debian's are on
# CMake's own path.
foreach(_shmemlab_rocm $ENV{SHMEMLAB_ROCM} ${ROCM_PATH} $ENV{ROCM_PATH} /opt/rocm)
  foreach(_shmemlab_name rocprim hipcub rocthrust)
    file(GLOB _shmemlab_folder "${_shmemlab_rocm}/lib*/cmake/${_shmemlab_name}"
         "${_shmemlab_rocm}/share/cmake/${_shmemlab_name}")
    if(_shmemlab_folder)
      list(GET _shmemlab_folder 0 _shmemlab_folder)
      set(${_shmemlab_name}_DIR "${_shmemlab_folder}" CACHE PATH "ROCm's package")
    endif()
  endforeach()
endforeach()

# FindMPI sees that the compilers have MPI built in.
if(SHMEMLAB_BACKEND STREQUAL "sim")
  set(MPIEXEC_EXECUTABLE "${SHMEMLAB_MPIEXEC}" CACHE FILEPATH "Starts jobs" FORCE)
  # For the project's own find_library, find_path, find_program and pkg_check_modules.
  set(ROCM_PATH "${SHMEMLAB_COMPAT_DIR}" CACHE PATH "shmemlab, in the place of ROCm" FORCE)
  list(INSERT CMAKE_PREFIX_PATH 0 "${SHMEMLAB_COMPAT_DIR}" "${SHMEMLAB_PREFIX}")
  list(REMOVE_DUPLICATES CMAKE_PREFIX_PATH)
  # A toolchain file is also read by scripts, and more than once by a project.
  get_property(_shmemlab_role GLOBAL PROPERTY CMAKE_ROLE)
  if(_shmemlab_role STREQUAL "PROJECT" AND NOT COMMAND _shmemlab_set_test_path)
    function(_shmemlab_set_test_path folder)
      set_property(DIRECTORY "${folder}" APPEND PROPERTY TEST_INCLUDE_FILES
                   "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/test_path.cmake")
      get_directory_property(subfolders DIRECTORY "${folder}" SUBDIRECTORIES)
      foreach(subfolder IN LISTS subfolders)
        _shmemlab_set_test_path("${subfolder}")
      endforeach()
    endfunction()
    cmake_language(DEFER CALL _shmemlab_set_test_path "${CMAKE_SOURCE_DIR}")
  endif()
else()
  set(MPIEXEC_EXECUTABLE "${SHMEMLAB_MPIEXEC}" CACHE FILEPATH "Starts jobs")
  # The rest of that folder is the emulator's HIP and MPI.
  list(INSERT CMAKE_LIBRARY_PATH 0 "${SHMEMLAB_COMPAT_DIR}/lib")
  list(INSERT CMAKE_INCLUDE_PATH 0 "${SHMEMLAB_INCLUDE_DIR}")
  list(REMOVE_DUPLICATES CMAKE_LIBRARY_PATH)
  list(REMOVE_DUPLICATES CMAKE_INCLUDE_PATH)
endif()
set(MPIEXEC_NUMPROC_FLAG -n CACHE STRING "Precedes the number of processes")
