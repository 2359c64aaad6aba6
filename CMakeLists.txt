cmake_minimum_required(VERSION 3.18)

file(STRINGS include/ark/version.h version_lines REGEX "^#define ARK_VERSION_(MAJOR|MINOR|PATCH) ")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts . version)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/ark/version.h)
project(ark_jsruntime VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "Sendable objects and their Node-API")

option(ARK_PYTHON "Build the Python extensions; the install prefix is the napi_py folder" OFF)
option(ARK_TESTS "Add the target c_tests, and register its programs with CTest" OFF)
option(ARK_WERROR "Treat compiler warnings as errors" OFF)
option(ARK_LTO "Use link-time optimization where the toolchain has it" ON)
set(ARK_SANITIZE "" CACHE STRING "A list for -fsanitize=, such as address,undefined or thread")

include(cmake/Compiler.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS csrc/*.c csrc/*.cpp)
file(GLOB_RECURSE python_sources CONFIGURE_DEPENDS csrc/python/*.c csrc/python/*.cpp)
list(REMOVE_ITEM core_sources "" ${python_sources})

# Python rounds each product, so code that must give its answers may fuse none with a sum.
set(exact_sources ${core_sources} ${python_sources})
list(FILTER exact_sources INCLUDE REGEX "/csrc/(binding/compiled|python/jit)/")
set_source_files_properties(${exact_sources} PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

file(GLOB_RECURSE core_headers CONFIGURE_DEPENDS csrc/*.h include/*.h)
list(FILTER core_headers EXCLUDE REGEX "/csrc/python/")
set(build_id_header "${PROJECT_BINARY_DIR}/generated/ark_build_id.h")
add_custom_command(
    OUTPUT "${build_id_header}"
    COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" "-DOPTIONS=${ARK_SANITIZE}"
            "-DOUTPUT=${build_id_header}" -P "${PROJECT_SOURCE_DIR}/cmake/BuildId.cmake"
    DEPENDS cmake/BuildId.cmake ${core_sources} ${core_headers}
    VERBATIM)

# What a target links, besides the library, to use the private interface.
add_library(ark_private INTERFACE)
target_include_directories(ark_private INTERFACE csrc "${PROJECT_BINARY_DIR}/generated")
target_compile_definitions(ark_private INTERFACE ARK_NODE_DIALECT)

set(export_map "${PROJECT_SOURCE_DIR}/libark_jsruntime.map")
add_library(ark_jsruntime SHARED ${core_sources} "${build_id_header}")
add_library(ark_jsruntime::ark_jsruntime ALIAS ark_jsruntime)
set_target_properties(ark_jsruntime PROPERTIES
    SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS "${export_map}")
target_include_directories(ark_jsruntime PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_link_libraries(ark_jsruntime PRIVATE "$<BUILD_INTERFACE:ark_private>")
target_compile_definitions(ark_jsruntime PRIVATE _GNU_SOURCE)
# A function that is defined without its public header in sight would silently be hidden.
target_compile_options(ark_jsruntime PRIVATE
    -fno-semantic-interposition $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>)
# So that a thread that exits inside a callback runs the cleanups, and gives its scopes back.
target_compile_options(ark_jsruntime PRIVATE -fexceptions)
target_link_libraries(ark_jsruntime PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
target_link_options(ark_jsruntime PRIVATE
    "LINKER:-z,nodelete" "LINKER:-Bsymbolic-functions" "LINKER:--version-script=${export_map}")
# Clang leaves a sanitizer's own symbols for the executable to define.
if(NOT ARK_SANITIZE)
    target_link_options(ark_jsruntime PRIVATE "LINKER:-z,defs")
endif()
ark_optimize(ark_jsruntime)

include(cmake/Install.cmake)
if(ARK_PYTHON)
    include(cmake/Python.cmake)
endif()
if(ARK_TESTS)
    enable_testing()
    include(cmake/Tests.cmake)
endif()
