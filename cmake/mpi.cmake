# Finds the MPI that the mpi and hip backends use. -DMPI_C_COMPILER=mpicc.mpich picks another.
#   SHMEMLAB_MPI_MISSING   why both backends are left out; empty if MPI was found
#   shmemlab_real_mpi      the target to link
#   SHMEMLAB_MPI_DEFINITIONS, _INCLUDE_DIRS and _LIBRARIES   the same, for the drivers
#   SHMEMLAB_MPIRUN        its launcher

if(NOT SHMEMLAB_REAL_BACKENDS)
  set(SHMEMLAB_MPI_MISSING "it was built with SHMEMLAB_REAL_BACKENDS=OFF")
  return()
endif()
find_package(MPI 3.0 QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  set(SHMEMLAB_MPI_MISSING "CMake found no MPI 3. Install one, or name its mpicc in MPI_C_COMPILER")
  message(NOTICE "The mpi and hip backends are left out: ${SHMEMLAB_MPI_MISSING}")
  return()
endif()
message(STATUS "MPI: ${MPI_C_COMPILER}")

set(SHMEMLAB_MPI_MISSING "")
set(SHMEMLAB_MPI_DEFINITIONS ${MPI_C_COMPILE_DEFINITIONS} OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
set(SHMEMLAB_MPI_INCLUDE_DIRS ${MPI_C_INCLUDE_DIRS})
set(SHMEMLAB_MPI_LIBRARIES ${MPI_C_LIBRARIES})

# If the C compiler is itself MPI's wrapper, as on a Cray, FindMPI names nothing. The C++ compiler,
# the GPU's and the drivers' are not that wrapper, so they are told what it adds.
if(NOT SHMEMLAB_MPI_LIBRARIES)
  find_path(header_folder mpi.h PATHS ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES} NO_DEFAULT_PATH
            NO_CACHE REQUIRED)
  list(APPEND SHMEMLAB_MPI_INCLUDE_DIRS ${header_folder})
  set(names ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
  list(FILTER names INCLUDE REGEX mpi)
  foreach(name ${names})
    unset(library)
    find_library(library ${name} PATHS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH NO_CACHE
                 REQUIRED)
    list(APPEND SHMEMLAB_MPI_LIBRARIES ${library})
  endforeach()
endif()
list(REMOVE_ITEM SHMEMLAB_MPI_INCLUDE_DIRS /usr/include /usr/local/include)

add_library(shmemlab_real_mpi INTERFACE)
target_compile_definitions(shmemlab_real_mpi INTERFACE ${SHMEMLAB_MPI_DEFINITIONS})
target_include_directories(shmemlab_real_mpi SYSTEM INTERFACE ${SHMEMLAB_MPI_INCLUDE_DIRS})
target_link_libraries(shmemlab_real_mpi INTERFACE ${SHMEMLAB_MPI_LIBRARIES})

# With MPICH_GPU_SUPPORT_ENABLED=1, Cray MPICH starts only if the program has this library too.
string(REGEX REPLACE "^-L" "" gtl_folder "$ENV{PE_MPICH_GTL_DIR_amd_gfx90a}")
find_library(SHMEMLAB_CRAY_GTL mpi_gtl_hsa NO_DEFAULT_PATH
             PATHS ${gtl_folder} $ENV{CRAY_MPICH_ROOTDIR}/gtl/lib ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})

# FindMPI's own MPIEXEC_EXECUTABLE is the first on the PATH, which may be another MPI's.
cmake_path(GET MPI_C_COMPILER PARENT_PATH mpi_folder)
cmake_path(GET MPI_C_COMPILER FILENAME mpi_wrapper)
string(REPLACE mpicc mpirun mpi_launcher "${mpi_wrapper}")
set(mpirun ${mpi_folder}/${mpi_launcher})
if(NOT mpi_launcher MATCHES mpirun OR NOT EXISTS ${mpirun})
  set(mpirun ${MPIEXEC_EXECUTABLE})
endif()
set(SHMEMLAB_MPIRUN ${mpirun} CACHE FILEPATH "Starts the jobs of the tests and the benchmarks")
