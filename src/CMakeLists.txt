shmemlab_sources(core_sources core)
add_library(shmemlab_core STATIC ${core_sources})
target_link_libraries(shmemlab_core PUBLIC fmt::fmt shmemlab_checks)

# The API's own headers need a backend's <mpi.h> and HIP headers, so each backend compiles these.
shmemlab_sources(api_sources api)
set(SHMEMLAB_API_SOURCES ${api_sources} PARENT_SCOPE)
