find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
find_package(ZLIB REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

shmemlab_folder(tools/common USES sim/launch src/findings LINKS PkgConfig::libelf)
target_include_directories(shmemlab_tools_common SYSTEM PUBLIC ${UTFCPP_INCLUDE_DIR})
shmemlab_folder(tools/explore/relay HEADERS)
shmemlab_folder(tools/explore USES tools/common tools/explore/relay LINKS ZLIB::ZLIB)
if(NOT SHMEMLAB_MPI_MISSING)
  add_executable(explore-relay explore/relay/main.cpp)
  target_link_libraries(explore-relay PRIVATE shmemlab_real_mpi)
  set_target_properties(explore-relay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
                                                 INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(shmemlab_tools_explore explore-relay)
  install(TARGETS explore-relay RUNTIME DESTINATION ${SHMEMLAB_PRIVATE_DIR})
endif()
add_subdirectory(trace)

shmemlab_folder(tools/driver USES tools/common)
add_library(shmemlab_driver ALIAS shmemlab_tools_driver)
if(NOT SHMEMLAB_SIM_MISSING)
  execute_process(COMMAND ${SHMEMLAB_CLANG} -print-target-triple OUTPUT_VARIABLE triple
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endif()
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
target_include_directories(shmemlab_tools_driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# Makes a compiler driver for each language from the folder's main.cpp.
function(shmemlab_drivers_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 its "" USES "")
  string(REPLACE / _ library shmemlab_${its_USES})
  set(names shmemlab-cc shmemlab-c++ shmemlab-hipcc)
  set(languages c cxx hip)
  foreach(name language IN ZIP_LISTS names languages)
    add_executable(${name} ${PROJECT_SOURCE_DIR}/${folder}/main.cpp)
    target_compile_definitions(${name} PRIVATE SHMEMLAB_LANGUAGE=${language})
    target_link_libraries(${name} PRIVATE ${library})
    install(TARGETS ${name} RUNTIME DESTINATION bin)
  endforeach()
endfunction()
shmemlab_drivers_folder(tools/driver/main USES tools/driver)

shmemlab_folder(tools/calibrate USES tools/driver)
target_compile_definitions(shmemlab_tools_calibrate PRIVATE SHMEMLAB_MPIRUN="${SHMEMLAB_MPIRUN}")
shmemlab_ship_headers(calibrate/probe ${SHMEMLAB_PRIVATE_DIR}/probe)

shmemlab_folder(tools/command OBJECT USES tools/calibrate tools/explore tools/trace/export
                tools/trace/path LINKS CLI11::CLI11)
# CLI11 is slow to optimise, and runs once.
target_compile_options(shmemlab_tools_command PRIVATE -O0)
# The linker keeps the first copy of each inline function, so the code that reads long traces comes
# before that unoptimised object.
add_executable(shmemlab $<TARGET_OBJECTS:shmemlab_src_trace> $<TARGET_OBJECTS:shmemlab_tools_trace>
               $<TARGET_OBJECTS:shmemlab_tools_trace_export> $<TARGET_OBJECTS:shmemlab_tools_trace_path>)
target_link_libraries(shmemlab PRIVATE shmemlab_tools_command)
install(TARGETS shmemlab RUNTIME DESTINATION bin)
