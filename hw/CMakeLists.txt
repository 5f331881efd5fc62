# The mpi and hip backends. They share everything on the host, and the device library's source.
if(SHMEMLAB_MPI_MISSING)
  return()
endif()
find_package(Threads REQUIRED)
set(emulated_hip_headers ${PROJECT_SOURCE_DIR}/sim/include)

shmemlab_sources(host_sources job memory network platform proxy trace)
add_library(shmemlab_host OBJECT ${host_sources})
target_link_libraries(shmemlab_host PUBLIC shmemlab_src_replay shmemlab_real_mpi Threads::Threads
                                           ${CMAKE_DL_LIBS})
shmemlab_compile_by_folder(shmemlab_host)

shmemlab_api_library(shmemlab_mpi_init ${SHMEMLAB_INIT_API_SOURCES})
shmemlab_api_library(shmemlab_mpi_rows device/rows.cpp)
shmemlab_sources(device_sources device)
list(FILTER device_sources EXCLUDE REGEX "/(rows|image|registration).cpp$")
shmemlab_sources(mpi_sources mpi)
add_library(shmemlab_mpi SHARED ${mpi_sources} ${device_sources})
shmemlab_compile_by_folder(shmemlab_mpi)
foreach(target shmemlab_mpi shmemlab_mpi_init shmemlab_mpi_rows)
  target_compile_definitions(${target} PRIVATE SHMEMLAB_BACKEND_MPI)
  target_include_directories(${target} PRIVATE ${emulated_hip_headers})
  target_link_libraries(${target} PRIVATE shmemlab_real_mpi)
endforeach()
target_link_libraries(shmemlab_mpi PRIVATE shmemlab_host shmemlab_api shmemlab_mpi_init
                                           shmemlab_mpi_rows shmemlab_executor)
set(backends shmemlab_mpi)

if(SHMEMLAB_GPU_VENDOR)
  shmemlab_sources(hip_sources hip hip/${SHMEMLAB_GPU_VENDOR})
  add_library(shmemlab_hip SHARED ${hip_sources})
  shmemlab_compile_by_folder(shmemlab_hip)
  target_link_libraries(shmemlab_hip PRIVATE shmemlab_host shmemlab_gpu_runtime)
  if(SHMEMLAB_GPU_VENDOR STREQUAL amd)
    target_link_libraries(shmemlab_hip PRIVATE shmemlab_api shmemlab_mpi_init)
    if(SHMEMLAB_CRAY_GTL)
      # MPI looks its functions up at run time, so the linker sees no use of it.
      target_link_libraries(shmemlab_hip PRIVATE -Wl,--push-state,--no-as-needed ${SHMEMLAB_CRAY_GTL}
                                                 -Wl,--pop-state)
    endif()
  else()
    # CUDA's types give the functions other names.
    shmemlab_api_library(shmemlab_cuda_api ${SHMEMLAB_HOST_API_SOURCES} ${SHMEMLAB_INIT_API_SOURCES})
    target_link_libraries(shmemlab_cuda_api PRIVATE shmemlab_gpu_runtime shmemlab_real_mpi)
    target_link_libraries(shmemlab_hip PRIVATE shmemlab_cuda_api)
  endif()
  list(APPEND backends shmemlab_hip)

  # The GPU compilers are slow to start, so all but the rows is one file.
  list(TRANSFORM device_sources REPLACE "(.+)" "#include \"\\1\"\n" OUTPUT_VARIABLE includes)
  string(JOIN "" includes ${includes} "#include \"hw/device/image.cpp\"\n")
  file(CONFIGURE OUTPUT device.cpp CONTENT "${includes}")
  shmemlab_gpu_archive(libshmemlab_device device/rows.cpp ${CMAKE_CURRENT_BINARY_DIR}/device.cpp
                       device/registration.cpp)
endif()

foreach(backend ${backends})
  if(NOT SHMEMLAB_SANITIZE)
    target_link_options(${backend} PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(${backend} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${backend} LIBRARY DESTINATION ${SHMEMLAB_PRIVATE_DIR})
endforeach()
