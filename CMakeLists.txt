cmake_minimum_required(VERSION 3.18)
project(ark_jsruntime VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_compile_options(-Wall -Wextra)
find_package(Threads REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS csrc/*.c csrc/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/csrc/python/")
add_library(ark_jsruntime SHARED ${core_sources})
target_include_directories(ark_jsruntime PUBLIC include PRIVATE csrc)
target_compile_definitions(ark_jsruntime PRIVATE _GNU_SOURCE ARK_NODE_DIALECT)
target_compile_options(ark_jsruntime PRIVATE -fno-strict-aliasing -fno-semantic-interposition)
target_link_libraries(ark_jsruntime PRIVATE Threads::Threads m)
target_link_options(ark_jsruntime PRIVATE "LINKER:-z,nodelete"
                    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/libark_jsruntime.map")
