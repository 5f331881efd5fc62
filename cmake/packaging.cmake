# `cpack` makes a tarball that works wherever it is unpacked, and a Debian package.

set(CPACK_GENERATOR TGZ)
find_program(DPKG_QUERY dpkg-query)
if(DPKG_QUERY AND NOT SHMEMLAB_SIM_MISSING)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_FILE_NAME shmemlab-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The shmemlab authors")
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Runs are deterministic, and races, deadlocks and misuse are named by file and line.")
# The libraries come from what the programs link, and the rest from the files that the drivers name.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_SHMEMLAB_COMPILER ${SHMEMLAB_CLANG})
list(TRANSFORM SHMEMLAB_MPI_INCLUDE_DIRS APPEND /mpi.h OUTPUT_VARIABLE mpi_headers)
set(CPACK_SHMEMLAB_MPI_FILES ${mpi_headers} ${SHMEMLAB_MPIRUN})
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, gdb, valgrind")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/package_debian.cmake)
include(CPack)
