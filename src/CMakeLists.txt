find_package(PkgConfig REQUIRED)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET GLOBAL libdw)

shmemlab_sources(core_sources collectives core)
add_library(shmemlab_core STATIC ${core_sources})
shmemlab_compile_by_folder(shmemlab_core)
# The tools and unit tests link only these, which need no backend.
set_source_files_properties(core/heap.cpp core/misuse.cpp core/output_file.cpp core/parse.cpp
                            core/settings.cpp core/symbols.cpp core/scalar.cpp collectives/tuning.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Only a backend whose kernels call the core as the host does links this.
set_source_files_properties(core/joint.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(shmemlab_core PUBLIC fmt::fmt shmemlab_checks PRIVATE PkgConfig::libdw)

pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)
shmemlab_sources(trace_sources trace)
add_library(shmemlab_trace STATIC ${trace_sources})
shmemlab_compile_by_folder(shmemlab_trace)
# The `shmemlab` command starts sooner without this one, which needs libdw.
set_source_files_properties(trace/recorder.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(shmemlab_trace PUBLIC shmemlab_core PRIVATE PkgConfig::libzstd)

shmemlab_sources(replay_sources replay)
add_library(shmemlab_replay STATIC ${replay_sources})
shmemlab_compile_by_folder(shmemlab_replay)
target_link_libraries(shmemlab_replay PUBLIC shmemlab_trace)

# The API's sources need a backend's <mpi.h> and HIP headers, so the backends compile them.
shmemlab_sources(host_api api)
set(init_api ${host_api})
set(device_api ${host_api})
list(FILTER init_api INCLUDE REGEX "_init.cpp$")
list(FILTER device_api INCLUDE REGEX "device[a-z_]*.cpp$")
list(REMOVE_ITEM host_api ${init_api} ${device_api})
set(SHMEMLAB_HOST_API_SOURCES ${host_api} PARENT_SCOPE)
set(SHMEMLAB_INIT_API_SOURCES ${init_api} PARENT_SCOPE)
set(SHMEMLAB_DEVICE_API_SOURCES ${device_api} PARENT_SCOPE)

function(shmemlab_api_library name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PUBLIC shmemlab_core)
  # Thousands of functions that only forward: more than -O1 or sanitizers would just slow the build.
  target_compile_options(${name} PRIVATE -O1 -g0 -Wno-unused-parameter)
  if(SHMEMLAB_SANITIZE)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-O0")
  endif()
endfunction()
