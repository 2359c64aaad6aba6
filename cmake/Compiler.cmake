# Language levels, warnings, sanitizers and tuning for every target of this project.

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ features.h ark_has_glibc)
if(NOT ark_has_glibc)
    message(FATAL_ERROR "napi_py needs Linux with glibc 2.28 or later; musl (Alpine) will not do")
endif()
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# Heap cells are viewed through several types, so type-based alias analysis would be wrong.
add_compile_options(-Wall -Wextra -fno-strict-aliasing -fno-plt)
add_link_options("LINKER:--as-needed")
if(ARK_WERROR)
    add_compile_options(-Werror)
endif()
if(ARK_SANITIZE)
    add_compile_options(-fsanitize=${ARK_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${ARK_SANITIZE})
endif()

if(ARK_LTO AND NOT ARK_SANITIZE)
    include(CheckIPOSupported)
    check_ipo_supported(RESULT ark_has_lto)
endif()

# Lets the calls between a target's source files be inlined.
function(ark_optimize target)
    if(ark_has_lto)
        set_target_properties(${target} PROPERTIES
            INTERPROCEDURAL_OPTIMIZATION_RELEASE ON INTERPROCEDURAL_OPTIMIZATION_RELWITHDEBINFO ON)
    endif()
endfunction()
