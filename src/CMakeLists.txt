find_package(PkgConfig REQUIRED)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET GLOBAL libdw)
pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)

shmemlab_folder(src/support LINKS fmt::fmt shmemlab_checks)
shmemlab_folder(src/symbols USES src/support LINKS PkgConfig::libdw)
shmemlab_folder(src/settings USES src/support)
shmemlab_folder(src/backend USES src/support)
find_package(nlohmann_json 3 REQUIRED)
shmemlab_folder(src/findings USES src/backend LINKS nlohmann_json::nlohmann_json ALONE json.cpp)
# The `shmemlab` command starts sooner without the recorder, which needs libdw.
shmemlab_folder(src/trace HOT USES src/findings src/settings src/symbols LINKS PkgConfig::libzstd
                ALONE recorder.cpp)
shmemlab_folder(src/rules USES src/trace)
shmemlab_folder(src/pe HOT USES src/trace)
# The tools read the tuning, and have no backend.
shmemlab_folder(src/collectives USES src/pe ALONE tuning.cpp)
# Only a backend whose kernels call the core as the host does links group_calls.cpp.
shmemlab_folder(src/core HOT USES src/collectives src/rules ALONE group_calls.cpp)
shmemlab_folder(src/replay USES src/core)

# The API's sources need a backend's <mpi.h> and HIP headers, so the backends compile them.
shmemlab_folder(src/api HEADERS USES src/core)
shmemlab_sources(host_api api)
set(init_api ${host_api})
set(device_api ${host_api})
list(FILTER init_api INCLUDE REGEX "_init.cpp$")
list(FILTER device_api INCLUDE REGEX "device[a-z_]*.cpp$")
list(REMOVE_ITEM host_api ${init_api} ${device_api})
set(SHMEMLAB_HOST_API_SOURCES ${host_api} PARENT_SCOPE)
set(SHMEMLAB_INIT_API_SOURCES ${init_api} PARENT_SCOPE)
set(SHMEMLAB_DEVICE_API_SOURCES ${device_api} PARENT_SCOPE)

# Thousands of functions that only forward: more than -O1 or sanitizers would just slow the build.
function(shmemlab_only_forwards)
  set(options -O1 -g0 -Wno-unused-parameter)
  if(SHMEMLAB_SANITIZE)
    list(APPEND options -fno-sanitize=all -O0)
  endif()
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "${options}")
endfunction()

function(shmemlab_api_library name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PUBLIC shmemlab_src_api)
  shmemlab_only_forwards(${ARGN})
endfunction()
