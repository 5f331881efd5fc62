find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

shmemlab_sources(common_sources common)
add_library(shmemlab_tools STATIC ${common_sources})
target_link_libraries(shmemlab_tools PUBLIC shmemlab_options PRIVATE PkgConfig::libelf)

shmemlab_sources(command_sources command)
add_executable(shmemlab ${command_sources})
target_link_libraries(shmemlab PRIVATE shmemlab_tools CLI11::CLI11)
target_compile_options(shmemlab PRIVATE -O0) # CLI11 is slow to optimise, and runs once.
install(TARGETS shmemlab RUNTIME DESTINATION bin)

shmemlab_sources(driver_sources driver)
list(FILTER driver_sources EXCLUDE REGEX main.cpp$)
add_library(shmemlab_driver STATIC ${driver_sources})
target_link_libraries(shmemlab_driver PUBLIC shmemlab_tools)
execute_process(COMMAND ${SHMEMLAB_CLANG} -print-target-triple OUTPUT_VARIABLE triple
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
target_compile_definitions(
  shmemlab_driver PRIVATE SHMEMLAB_CLANG="${SHMEMLAB_CLANG}" SHMEMLAB_TRIPLE="${triple}"
                          SHMEMLAB_PRIVATE_DIR="${SHMEMLAB_PRIVATE_DIR}")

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
