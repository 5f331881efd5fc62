# The mpi and hip backends. They share everything on the host, and the device library's source.
if(SHMEMLAB_MPI_MISSING)
  return()
endif()
find_package(Threads REQUIRED)
set(emulated_hip_headers ${PROJECT_SOURCE_DIR}/sim/include)

shmemlab_folder(hw/platform USES src/backend)
shmemlab_folder(hw/device OBJECT USES hw/platform src/api ALONE table.cpp)
shmemlab_folder(hw/process OBJECT USES src/replay LINKS shmemlab_real_mpi Threads::Threads ${CMAKE_DL_LIBS})
shmemlab_folder(hw/gpu OBJECT USES hw/device hw/process)
shmemlab_folder(hw/memory OBJECT USES hw/gpu)
shmemlab_folder(hw/network OBJECT USES hw/memory)
shmemlab_folder(hw/trace OBJECT USES hw/memory)
shmemlab_folder(hw/proxy OBJECT USES hw/network)
shmemlab_folder(hw/job OBJECT USES hw/proxy hw/trace)
# A library takes the objects of only those targets that it names itself.
set(host_folders process gpu memory network trace proxy job)
list(TRANSFORM host_folders PREPEND shmemlab_hw_)

# The target hw/device is the device library for the CPU.
shmemlab_only_forwards(device/table.cpp)
shmemlab_api_library(shmemlab_mpi_init ${SHMEMLAB_INIT_API_SOURCES})
foreach(target shmemlab_hw_device shmemlab_mpi_init)
  target_compile_definitions(${target} PRIVATE SHMEMLAB_BACKEND_MPI)
  target_include_directories(${target} PRIVATE ${emulated_hip_headers})
  target_link_libraries(${target} PRIVATE shmemlab_real_mpi)
endforeach()

set(backends)
if(NOT SHMEMLAB_SIM_MISSING)
  shmemlab_folder(hw/mpi OBJECT USES hw/job)
  target_compile_definitions(shmemlab_hw_mpi PRIVATE SHMEMLAB_BACKEND_MPI)
  target_include_directories(shmemlab_hw_mpi PRIVATE ${emulated_hip_headers})
  add_library(shmemlab_mpi SHARED)
  target_link_libraries(shmemlab_mpi PRIVATE ${host_folders} shmemlab_hw_mpi shmemlab_hw_device shmemlab_api
                                             shmemlab_mpi_init shmemlab_executor)
  list(APPEND backends shmemlab_mpi)
endif()

if(SHMEMLAB_GPU_VENDOR)
  shmemlab_folder(hw/hip OBJECT USES hw/job LINKS shmemlab_gpu_runtime)
  add_library(shmemlab_hip SHARED)
  if(SHMEMLAB_GPU_VENDOR STREQUAL amd)
    shmemlab_folder(hw/hip/amd OBJECT USES hw/hip)
    target_link_libraries(shmemlab_hip PRIVATE shmemlab_api shmemlab_mpi_init)
    if(SHMEMLAB_CRAY_GTL)
      # MPI looks its functions up at run time, so the linker sees no use of it.
      target_link_libraries(shmemlab_hip PRIVATE -Wl,--push-state,--no-as-needed ${SHMEMLAB_CRAY_GTL}
                                                 -Wl,--pop-state)
    endif()
  else()
    shmemlab_folder(hw/hip/nvidia OBJECT USES hw/hip)
    # CUDA's types give the functions other names.
    shmemlab_api_library(shmemlab_cuda_api ${SHMEMLAB_HOST_API_SOURCES} ${SHMEMLAB_INIT_API_SOURCES})
    target_link_libraries(shmemlab_cuda_api PRIVATE shmemlab_gpu_runtime shmemlab_real_mpi)
    target_link_libraries(shmemlab_hip PRIVATE shmemlab_cuda_api)
  endif()
  target_link_libraries(shmemlab_hip PRIVATE ${host_folders} shmemlab_hw_hip
                                             shmemlab_hw_hip_${SHMEMLAB_GPU_VENDOR})
  list(APPEND backends shmemlab_hip)

  # The GPU compilers are slow to start, so all but the table is one file.
  shmemlab_folder(hw/hip/kernels HEADERS USES hw/hip)
  shmemlab_sources(device_sources device)
  list(REMOVE_ITEM device_sources ${CMAKE_CURRENT_SOURCE_DIR}/device/table.cpp)
  list(TRANSFORM device_sources REPLACE "(.+)" "#include \"\\1\"\n" OUTPUT_VARIABLE includes)
  string(JOIN "" includes ${includes} "#include \"hw/hip/kernels/kernels.cpp\"\n")
  file(CONFIGURE OUTPUT device.cpp CONTENT "${includes}")
  shmemlab_gpu_archive(libshmemlab_device device/table.cpp ${CMAKE_CURRENT_BINARY_DIR}/device.cpp
                       hip/kernels/registration.cpp)
endif()

foreach(backend ${backends})
  if(NOT SHMEMLAB_SANITIZE)
    target_link_options(${backend} PRIVATE LINKER:--no-undefined)
  endif()
  # Its threads and its exit handler outlive a module that is unloaded.
  target_link_options(${backend} PRIVATE LINKER:-z,nodelete)
  set_target_properties(${backend} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${backend} LIBRARY DESTINATION ${SHMEMLAB_PRIVATE_DIR})
endforeach()
