find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)
find_package(nlohmann_json 3 REQUIRED)

shmemlab_folder(sim/timing USES src/backend src/settings LINKS nlohmann_json::nlohmann_json)
shmemlab_folder(sim/launch USES sim/timing src/core)

# These HIP headers give the host's functions the names that AMD's do, so other backends share them.
shmemlab_api_library(shmemlab_api ${SHMEMLAB_HOST_API_SOURCES})
shmemlab_api_library(shmemlab_sim_api ${SHMEMLAB_INIT_API_SOURCES} ${SHMEMLAB_DEVICE_API_SOURCES})
target_include_directories(shmemlab_api PRIVATE include)
target_include_directories(shmemlab_sim_api PUBLIC include)

# The scheduler, the kernels and the HIP runtime serve both emulated PEs and real processes.
set(needs_the_emulator "runtime/(machine|process|surroundings).cpp$")
shmemlab_sources(engine_sources gpu hip runtime)
list(FILTER engine_sources EXCLUDE REGEX ${needs_the_emulator})
add_library(shmemlab_engine OBJECT ${engine_sources})
target_include_directories(shmemlab_engine PRIVATE include)
target_link_libraries(shmemlab_engine PUBLIC shmemlab_sim_launch Boost::context)

shmemlab_sources(standalone_sources standalone)
add_library(shmemlab_standalone OBJECT ${standalone_sources})
target_include_directories(shmemlab_standalone PRIVATE include)
target_link_libraries(shmemlab_standalone PRIVATE shmemlab_engine)
shmemlab_compile_by_folder(shmemlab_engine shmemlab_standalone)

# What the mpi backend links; see src/backend/executor.hpp.
find_package(Threads REQUIRED)
add_library(shmemlab_executor INTERFACE)
target_sources(shmemlab_executor INTERFACE $<TARGET_OBJECTS:shmemlab_engine>
                                           $<TARGET_OBJECTS:shmemlab_standalone>)
target_link_libraries(shmemlab_executor INTERFACE shmemlab_sim_launch Boost::context Threads::Threads)

shmemlab_sources(sim_sources check explore image libc mpi observe openmp report testing threads trace transport)
shmemlab_sources(job_sources runtime)
list(FILTER job_sources INCLUDE REGEX ${needs_the_emulator})
add_library(shmemlab_sim SHARED ${sim_sources} ${job_sources})
shmemlab_compile_by_folder(shmemlab_sim)
# It defines functions that it does not declare as the headers do.
set_source_files_properties(openmp/unsupported.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(shmemlab_sim PRIVATE shmemlab_api shmemlab_sim_api shmemlab_engine shmemlab_src_replay
                                           nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
if(NOT SHMEMLAB_SANITIZE)
  target_link_options(shmemlab_sim PRIVATE LINKER:--no-undefined)
endif()
install(TARGETS shmemlab_sim LIBRARY DESTINATION ${SHMEMLAB_PRIVATE_DIR})
shmemlab_ship_headers(include ${SHMEMLAB_PRIVATE_DIR}/include)

add_subdirectory(plugin)
add_subdirectory(startup)
