find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

shmemlab_sources(common_sources common)
add_library(shmemlab_tools STATIC ${common_sources})
target_link_libraries(shmemlab_tools PUBLIC shmemlab_sim_launch shmemlab_src_findings PRIVATE PkgConfig::libelf)

shmemlab_sources(explore_sources explore)
add_library(shmemlab_explore STATIC ${explore_sources})
target_link_libraries(shmemlab_explore PUBLIC shmemlab_tools)
shmemlab_compile_by_folder(shmemlab_explore)

add_subdirectory(trace)

shmemlab_sources(calibrate_sources calibrate)
add_library(shmemlab_calibrate STATIC ${calibrate_sources})
target_link_libraries(shmemlab_calibrate PUBLIC shmemlab_driver)
shmemlab_compile_by_folder(shmemlab_calibrate)
shmemlab_ship_headers(calibrate/probe ${SHMEMLAB_PRIVATE_DIR}/probe)
target_compile_definitions(shmemlab_calibrate PRIVATE SHMEMLAB_MPIRUN="${SHMEMLAB_MPIRUN}")

shmemlab_sources(command_sources command)
add_executable(shmemlab ${command_sources})
target_link_libraries(shmemlab PRIVATE shmemlab_calibrate shmemlab_driver shmemlab_explore
                                       shmemlab_look CLI11::CLI11)
shmemlab_compile_by_folder(shmemlab)
target_compile_options(shmemlab PRIVATE -O0) # CLI11 is slow to optimise, and runs once.
install(TARGETS shmemlab RUNTIME DESTINATION bin)

shmemlab_sources(driver_sources driver)
list(FILTER driver_sources EXCLUDE REGEX main.cpp$)
add_library(shmemlab_driver STATIC ${driver_sources})
target_link_libraries(shmemlab_driver PUBLIC shmemlab_tools)
execute_process(COMMAND ${SHMEMLAB_CLANG} -print-target-triple OUTPUT_VARIABLE triple
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
# An installation has its own copy of the project's headers.
set(vendor_headers ${SHMEMLAB_GPU_INCLUDE_DIRS})
list(REMOVE_ITEM vendor_headers ${PROJECT_SOURCE_DIR}/hw/include/nvidia)
foreach(list SHMEMLAB_MPI_DEFINITIONS SHMEMLAB_MPI_INCLUDE_DIRS SHMEMLAB_MPI_LIBRARIES SHMEMLAB_GPU_FLAGS
             SHMEMLAB_GPU_LIBRARIES SHMEMLAB_GPU_ARCHITECTURES vendor_headers)
  set(items ${${list}})
  list(TRANSFORM items REPLACE .+ [["\0"]])
  list(JOIN items ", " quoted_${list})
endforeach()
configure_file(driver/toolchains.hpp.in generated/tools/driver/toolchains.hpp @ONLY)
target_include_directories(shmemlab_driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

shmemlab_compile_by_folder(shmemlab_tools shmemlab_driver)

function(shmemlab_add_driver name language)
  add_executable(${name} driver/main.cpp)
  target_compile_definitions(${name} PRIVATE SHMEMLAB_LANGUAGE=${language})
  target_link_libraries(${name} PRIVATE shmemlab_driver)
  install(TARGETS ${name} RUNTIME DESTINATION bin)
endfunction()
shmemlab_add_driver(shmemlab-cc c)
shmemlab_add_driver(shmemlab-c++ cxx)
shmemlab_add_driver(shmemlab-hipcc hip)
