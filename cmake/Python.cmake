# The extension modules. Install paths are relative to the napi_py package.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# Builds a module that links the package's one copy of the library, and installs it in `folder`.
function(ark_add_extension name folder)
    Python_add_library(${name} MODULE WITH_SOABI ${ARGN})
    target_link_libraries(${name} PRIVATE ark_jsruntime Threads::Threads m ${CMAKE_DL_LIBS})
    file(RELATIVE_PATH library_folder "/package/${folder}" /package/lib)
    set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN/${library_folder}")
    install(TARGETS ${name} LIBRARY DESTINATION "${folder}")
endfunction()

if(python_sources)
    ark_add_extension(_native . ${python_sources})
    target_link_libraries(_native PRIVATE ark_private)
    ark_optimize(_native)
endif()

# The compiler's output includes the core's own headers.
install(DIRECTORY csrc/ DESTINATION runtime_headers FILES_MATCHING PATTERN "*.h"
        PATTERN python EXCLUDE)
install(FILES "${build_id_header}" DESTINATION runtime_headers)

include("${CMAKE_CURRENT_LIST_DIR}/Shim.cmake" OPTIONAL)
