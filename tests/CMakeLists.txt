find_package(doctest REQUIRED)
# These are built quickly rather than well: the time goes into the programs that they run.
add_compile_options(-O0)

shmemlab_sources(support_sources support)
add_library(shmemlab_test_support OBJECT ${support_sources})
target_link_libraries(shmemlab_test_support PUBLIC doctest::doctest fmt::fmt shmemlab_checks)
target_compile_definitions(
  shmemlab_test_support PRIVATE SHMEMLAB_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                SHMEMLAB_BINARY_DIR="${PROJECT_BINARY_DIR}")
if(SHMEMLAB_MPI_MISSING)
  set(SHMEMLAB_MPIRUN "")
endif()
foreach(name SHMEMLAB_MPIRUN SHMEMLAB_GPU_VENDOR SHMEMLAB_GPU_COMPILER)
  set_property(SOURCE support/jobs.cpp APPEND PROPERTY COMPILE_DEFINITIONS ${name}="${${name}}")
endforeach()

# One executable for each folder, and one CTest test for each of its files.
function(shmemlab_add_tests folder)
  shmemlab_sources(sources ${folder})
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE shmemlab_test_support ${ARGN})
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_test(NAME ${folder}/${name} COMMAND ${folder}_tests --source-file=*/${name}.cpp)
    set_tests_properties(${folder}/${name} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

find_library(RAPIDCHECK rapidcheck REQUIRED)
shmemlab_add_tests(unit shmemlab_driver shmemlab_sim_check shmemlab_sim_network
                   shmemlab_src_trace ${RAPIDCHECK})
target_sources(unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/hw/memory/heap_batch.cpp)
find_package(nlohmann_json 3 REQUIRED)
shmemlab_add_tests(e2e shmemlab_src_trace nlohmann_json::nlohmann_json)
# Each of its files has a namespace of its own.
shmemlab_compile_by_folder(e2e_tests)
target_compile_definitions(
  e2e_tests PRIVATE $<TARGET_PROPERTY:shmemlab_trace_commands,INTERFACE_COMPILE_DEFINITIONS>)

if(NOT SHMEMLAB_SANITIZE)
  add_test(NAME page/report COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/page/report.py
                                    ${PROJECT_BINARY_DIR}/bin)
  set_tests_properties(page/report PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77)
endif()

if(SHMEMLAB_SANITIZE)
  # Other projects' builds would lack the sanitizers' flags.
  set_tests_properties(e2e/projects PROPERTIES DISABLED ON)

  # It has its own copy of the reader, which tells libFuzzer what an input reaches.
  shmemlab_sources(reader_sources ${PROJECT_SOURCE_DIR}/src/trace)
  add_executable(trace_fuzzer fuzz/trace.cpp ${reader_sources})
  shmemlab_compile_by_folder(trace_fuzzer)
  target_compile_options(trace_fuzzer PRIVATE -O1 -fsanitize=fuzzer)
  target_link_options(trace_fuzzer PRIVATE -fsanitize=fuzzer)
  add_test(NAME fuzz/trace COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/run ${PROJECT_BINARY_DIR}
                                   -seed=1 -runs=2000)
else()
  add_library(trace_fuzzer OBJECT EXCLUDE_FROM_ALL fuzz/trace.cpp) # For clang-tidy.
endif()
target_link_libraries(trace_fuzzer PRIVATE shmemlab_trace_commands PkgConfig::libzstd)
