# lib/shmemlab/compat: a folder that looks like an installation of ROCm, rocSHMEM, OpenSHMEM and
# MPI. Nothing finds it unless the user opts in, by a toolchain file or `shmemlab env`.

set(compat ${prefix}/${SHMEMLAB_PRIVATE_DIR}/compat)

# Sets `variable` to what a header defines the macro as.
function(shmemlab_read_macro variable header macro)
  file(STRINGS ${PROJECT_SOURCE_DIR}/${header} line REGEX "^#define ${macro} ")
  string(REGEX MATCH "[0-9.]+" value "${line}")
  set(${variable} ${value} PARENT_SCOPE)
endfunction()
foreach(part MAJOR MINOR PATCH)
  shmemlab_read_macro(hip_${part} sim/include/hip/hip_version.h HIP_VERSION_${part})
endforeach()
set(hip_version ${hip_MAJOR}.${hip_MINOR}.${hip_PATCH})
shmemlab_read_macro(rocshmem_version include/rocshmem/rocshmem_config.h ROCSHMEM_VERSION)
file(CONFIGURE OUTPUT ${compat}/.info/version CONTENT "${hip_version}\n")

function(shmemlab_add_aliases command)
  foreach(name ${ARGN})
    shmemlab_link_file(${prefix}/bin/${command} ${compat}/bin/${name})
  endforeach()
endfunction()
shmemlab_add_aliases(shmemlab-cc oshcc shmemcc mpicc amdclang)
shmemlab_add_aliases(shmemlab-c++ oshc++ oshcxx oshCC shmemc++ shmemcxx shmemCC mpicxx mpic++ mpiCC
                     amdclang++)
shmemlab_add_aliases(shmemlab-hipcc hipcc)
shmemlab_add_aliases(shmemlab oshrun shmemrun mpirun mpiexec)
foreach(folder llvm/bin lib/llvm/bin)
  shmemlab_link_file(${prefix}/bin/shmemlab-cc ${compat}/${folder}/clang)
  shmemlab_link_file(${prefix}/bin/shmemlab-c++ ${compat}/${folder}/clang++)
endforeach()
shmemlab_copy_into(${compat}/bin compat/hipconfig)
foreach(name rocm_agent_enumerator amdgpu-arch offload-arch)
  configure_file(compat/list-gpus ${compat}/bin/${name} COPYONLY)
endforeach()
foreach(name oshfort shmemfort mpifort mpif77 mpif90)
  configure_file(compat/no-fortran ${compat}/bin/${name} COPYONLY)
endforeach()

# Both trees of headers as one. Only the folder `shmemlab` is in both.
function(shmemlab_merge_headers source installed)
  file(GLOB names CONFIGURE_DEPENDS RELATIVE ${source} ${source}/* ${source}/shmemlab/*)
  list(REMOVE_ITEM names shmemlab)
  foreach(name ${names})
    shmemlab_link_file(${installed}/${name} ${compat}/include/${name})
  endforeach()
endfunction()
shmemlab_merge_headers(${PROJECT_SOURCE_DIR}/include ${prefix}/include)
shmemlab_merge_headers(${PROJECT_SOURCE_DIR}/sim/include ${prefix}/${SHMEMLAB_PRIVATE_DIR}/include)

# Empty archives, for find_library and for make's prerequisites. The drivers drop them.
foreach(name librocshmem.a libroc_shmem.a libsma.a liboshmem.a libshmem.a libmpi.a libmpi.so
             libamdhip64.so libhiprtc.so libhsa-runtime64.so)
  file(CONFIGURE OUTPUT ${compat}/lib/${name} CONTENT "!<arch>\n")
endforeach()

foreach(name rocshmem hip hip-lang hiprtc hsa-runtime64)
  shmemlab_copy_into(${compat}/lib/cmake/${name} compat/${name}-config.cmake)
endforeach()
shmemlab_copy_into(${compat}/lib/cmake/hip compat/FindHIP.cmake)
shmemlab_add_version(${compat}/lib/cmake/rocshmem/rocshmem-config.cmake ${rocshmem_version})
foreach(name hip hip-lang)
  shmemlab_add_version(${compat}/lib/cmake/${name}/${name}-config.cmake ${hip_version})
endforeach()

function(shmemlab_add_pc_files version)
  foreach(name ${ARGN})
    file(CONFIGURE OUTPUT ${compat}/lib/pkgconfig/${name}.pc @ONLY CONTENT [[
prefix=${pcfiledir}/../..
includedir=${prefix}/include
libdir=${prefix}/lib

Name: @name@
Description: shmemlab's emulator, in the place of @name@
Version: @version@
Requires: shmemlab
]])
  endforeach()
endfunction()
shmemlab_add_pc_files(${rocshmem_version} rocshmem)
shmemlab_add_pc_files(${hip_version} hip)
shmemlab_add_pc_files(1.6 sandia-openshmem oshmem oshmem-c oshmem-cxx)
shmemlab_add_pc_files(3.1 mpi mpi-c mpi-cxx ompi ompi-c ompi-cxx mpich)

install(DIRECTORY ${compat} DESTINATION ${SHMEMLAB_PRIVATE_DIR} USE_SOURCE_PERMISSIONS)
