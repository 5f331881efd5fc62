find_package(Boost 1.74 REQUIRED CONFIG)
find_package(nlohmann_json 3 REQUIRED)
find_package(Threads REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

# <hip/...>, <mpi.h> and <omp.h>, as programs for the emulator see them.
add_library(shmemlab_sim_headers INTERFACE)
target_include_directories(shmemlab_sim_headers INTERFACE include)

# What the tools share with the emulator.
shmemlab_folder(sim/abi)
shmemlab_folder(sim/startup HEADERS)
shmemlab_folder(sim/timing USES src/backend src/settings LINKS nlohmann_json::nlohmann_json)
shmemlab_folder(sim/launch USES sim/abi sim/startup sim/timing src/core)

# These HIP headers give the host's functions the names that AMD's do, so other backends share them.
shmemlab_api_library(shmemlab_api ${SHMEMLAB_HOST_API_SOURCES})
target_link_libraries(shmemlab_api PRIVATE shmemlab_sim_headers)
if(SHMEMLAB_SIM_MISSING)
  return()
endif()

# The engine. Swapping memory needs a backend for its reports, which a unit test lacks.
shmemlab_folder(sim/system USES src/backend src/settings LINKS ${CMAKE_DL_LIBS}
                ALONE swapped_memory.cpp)
shmemlab_folder(sim/engine HOT USES sim/launch sim/system LINKS Boost::headers)
shmemlab_folder(sim/hooks OBJECT USES sim/engine)

# The race detector takes only its memory from the emulator.
shmemlab_folder(sim/check HOT USES sim/launch sim/system LINKS Boost::headers)

# The machine.
shmemlab_folder(sim/network HOT USES sim/engine)
shmemlab_folder(sim/gpu OBJECT USES sim/hooks LINKS shmemlab_sim_headers)
shmemlab_folder(sim/image OBJECT USES sim/engine)
shmemlab_folder(sim/machine OBJECT USES sim/image sim/network)

# The libraries that programs call.
shmemlab_folder(sim/hip OBJECT USES sim/gpu)
shmemlab_folder(sim/clocks OBJECT USES sim/hooks)
shmemlab_folder(sim/threads OBJECT USES sim/clocks sim/machine)
# unsupported.cpp defines functions that it does not declare as the headers do.
shmemlab_folder(sim/openmp OBJECT USES sim/threads LINKS shmemlab_sim_headers ALONE unsupported.cpp)
shmemlab_folder(sim/libc OBJECT USES sim/hip sim/threads)
shmemlab_folder(sim/mpi OBJECT USES sim/hooks sim/machine LINKS shmemlab_sim_headers)
shmemlab_folder(sim/transport OBJECT HOT USES sim/libc sim/mpi)

# The analyses.
shmemlab_folder(sim/python OBJECT USES sim/libc)
target_include_directories(shmemlab_sim_python SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
shmemlab_folder(sim/report OBJECT USES sim/python sim/transport)
shmemlab_folder(sim/observe OBJECT HOT USES sim/check sim/report)
shmemlab_folder(sim/explore OBJECT USES sim/report)
shmemlab_folder(sim/trace OBJECT HOT USES sim/observe src/replay)
shmemlab_folder(sim/testing OBJECT USES sim/report)

# The two that wire the others: an emulated job, and the kernels of a real process.
shmemlab_folder(sim/job OBJECT USES sim/explore sim/trace)
shmemlab_folder(sim/standalone OBJECT USES sim/hip LINKS Threads::Threads)

shmemlab_api_library(shmemlab_sim_api ${SHMEMLAB_INIT_API_SOURCES} ${SHMEMLAB_DEVICE_API_SOURCES})
target_link_libraries(shmemlab_sim_api PRIVATE shmemlab_sim_headers)

# What the mpi backend links; see src/backend/executor.hpp.
add_library(shmemlab_executor INTERFACE)
foreach(folder hooks gpu hip standalone)
  target_sources(shmemlab_executor INTERFACE $<TARGET_OBJECTS:shmemlab_sim_${folder}>)
endforeach()
target_link_libraries(shmemlab_executor INTERFACE shmemlab_sim_engine Threads::Threads)

set(folders hooks gpu image machine hip clocks threads openmp libc mpi transport python report
            observe explore trace testing job)
list(TRANSFORM folders PREPEND shmemlab_sim_)
add_library(shmemlab_sim SHARED)
target_link_libraries(shmemlab_sim PRIVATE ${folders} shmemlab_api shmemlab_sim_api)
if(NOT SHMEMLAB_SANITIZE)
  target_link_options(shmemlab_sim PRIVATE LINKER:--no-undefined)
endif()
install(TARGETS shmemlab_sim LIBRARY DESTINATION ${SHMEMLAB_PRIVATE_DIR})
shmemlab_ship_headers(include ${SHMEMLAB_PRIVATE_DIR}/include)

add_subdirectory(plugin)
add_subdirectory(instructions)
add_subdirectory(startup)
