# What all targets share. The build tree has the layout of an installation, so the commands find
# their files in the same way in both.

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O2)
endif()
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(SHMEMLAB_PRIVATE_DIR lib/shmemlab)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${SHMEMLAB_PRIVATE_DIR})
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
                                  CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
add_compile_definitions(SHMEMLAB_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# Some systems fortify by default, which would rename the C functions that the emulator defines.
add_compile_options(-U_FORTIFY_SOURCE)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # GCC bug 105329: a false alarm inside std::string.
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # libstdc++ 12's stable_sort calls a function that it has itself deprecated.
  add_compile_options(-Wno-deprecated-declarations)
endif()
if(SHMEMLAB_WERROR)
  add_compile_options(-Werror)
endif()

# Linked by all but the plugin, which runs inside clang, and the objects that users' programs get.
add_library(shmemlab_checks INTERFACE)
if(SHMEMLAB_SANITIZE)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    message(FATAL_ERROR "SHMEMLAB_SANITIZE needs clang 19: the programs bring its run-time")
  endif()
  # A C program brings no run-time for the vptr check.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=function,vptr -fno-sanitize-recover=all)
  target_compile_options(shmemlab_checks INTERFACE ${sanitizers} -gline-tables-only)
  target_compile_definitions(shmemlab_checks INTERFACE _GLIBCXX_ASSERTIONS SHMEMLAB_SANITIZED)
  target_link_options(shmemlab_checks INTERFACE ${sanitizers})
endif()

# Sets `variable` to the C++ sources in the given folders.
function(shmemlab_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Compiles each folder of a target as one file, which is several times faster: most of the time goes
# into headers. So the private names of a folder's files must differ.
function(shmemlab_compile_by_folder)
  set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ${SHMEMLAB_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# Makes the library of one source folder: src/trace gives the target shmemlab_src_trace.
#   USES    the folders directly below it. tools/layers holds its includes to these, and to theirs.
#   LINKS   other libraries
#   OBJECT  a shared library takes all of it, since it defines what programs or lower folders call
#   HEADERS its sources need a backend's headers or another compiler, so other targets take them
#   HOT     every emulated operation runs its code, so it is worth a slower compilation
#   ALONE   files that are compiled apart from the others, so that a program can link only them
function(shmemlab_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 its "OBJECT;HEADERS;HOT" "" "USES;LINKS;ALONE")
  string(REPLACE / _ target shmemlab_${folder})
  list(TRANSFORM its_USES REPLACE / _)
  list(TRANSFORM its_USES PREPEND shmemlab_)
  shmemlab_sources(sources ${PROJECT_SOURCE_DIR}/${folder})
  if(NOT sources OR its_HEADERS)
    add_library(${target} INTERFACE)
    target_link_libraries(${target} INTERFACE ${its_USES} ${its_LINKS})
    return()
  elseif(its_OBJECT)
    add_library(${target} OBJECT ${sources})
  else()
    add_library(${target} STATIC ${sources})
  endif()
  target_link_libraries(${target} PUBLIC ${its_USES} ${its_LINKS})
  shmemlab_compile_by_folder(${target})
  if(its_HOT AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    # GCC's generic tuning clears a record of 100 bytes by `rep stos`, which is slow to start. This
    # one uses plain stores, and needs no newer processor. Vector loads of fields that were just
    # stored one by one would stall.
    target_compile_options(${target} PRIVATE -mtune=skylake -fno-tree-slp-vectorize
                                             $<$<CONFIG:Release>:-O3>)
  endif()
  list(TRANSFORM its_ALONE PREPEND ${PROJECT_SOURCE_DIR}/${folder}/)
  set_property(SOURCE ${its_ALONE} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

function(shmemlab_ship_headers folder destination)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/${destination}
       SYMBOLIC)
  install(DIRECTORY ${folder}/ DESTINATION ${destination})
endfunction()
