# What `find_package(ark_jsruntime)` reads.

if(NOT TARGET ark_jsruntime::ark_jsruntime)
    include("${CMAKE_CURRENT_LIST_DIR}/ark_jsruntimeTargets.cmake")
    # CMake drops its own run path on installing. A target that sets INSTALL_RPATH knows better,
    # and a wheel must not name a folder of the machine that built it.
    if(NOT SKBUILD)
        set(ark_run_path "SHELL:-Xlinker \"-rpath=$<TARGET_FILE_DIR:ark_jsruntime::ark_jsruntime>\"")
        set_property(TARGET ark_jsruntime::ark_jsruntime APPEND PROPERTY INTERFACE_LINK_OPTIONS
                     "$<$<NOT:$<BOOL:$<TARGET_PROPERTY:INSTALL_RPATH>>>:${ark_run_path}>")
    endif()
endif()

# napi_py_add_extension(NAME DESTINATION FOLDER SOURCES FILE...)
#
# Builds a Python extension module that uses napi_py's copy of the library, and installs it in
# FOLDER, which is relative to site-packages.
function(napi_py_add_extension name)
    cmake_parse_arguments(PARSE_ARGV 1 given "" DESTINATION SOURCES)
    if(NOT given_DESTINATION OR IS_ABSOLUTE "${given_DESTINATION}" OR NOT given_SOURCES OR
       DEFINED given_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "napi_py_add_extension takes a name, DESTINATION with a folder "
                            "relative to site-packages, and SOURCES with files")
    endif()
    if(NOT TARGET Python::Module)
        find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
    endif()
    Python_add_library(${name} MODULE WITH_SOABI ${given_SOURCES})
    target_link_libraries(${name} PRIVATE ark_jsruntime::ark_jsruntime)
    file(RELATIVE_PATH library_folder "/site/${given_DESTINATION}" /site/napi_py/lib)
    set_property(TARGET ${name} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${library_folder}")
    install(TARGETS ${name} LIBRARY DESTINATION "${given_DESTINATION}")
endfunction()
