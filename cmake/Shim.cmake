# The cffi shim of napi_py.jsnapi. Its source is generated from the public C headers.

set(shim_folder "${PROJECT_SOURCE_DIR}/napi_py/jsnapi")
set(shim_source "${CMAKE_CURRENT_BINARY_DIR}/shim.c")
file(GLOB_RECURSE shim_inputs CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/*.h"
     "${PROJECT_SOURCE_DIR}/napi_py/_cheader/*.py")

# The stamp lets an unchanged source keep its date, and so its object file.
add_custom_command(
    OUTPUT "${shim_source}.new"
    BYPRODUCTS "${shim_source}"
    COMMAND "${CMAKE_COMMAND}" -E env "CC=${CMAKE_C_COMPILER} ${CMAKE_C_COMPILER_ARG1}"
            "${Python_EXECUTABLE}" -B -m cffi.gen_src exec-python
            "${shim_folder}/_build_shim.py" "${shim_source}.new" > /dev/null
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${shim_source}.new" "${shim_source}"
    DEPENDS ${shim_inputs} "${shim_folder}/_build_shim.py" "${shim_folder}/_glue.h"
    COMMENT "Generating the cffi shim"
    VERBATIM)

ark_add_extension(_shim jsnapi "${shim_source}" "${shim_source}.new" "${shim_folder}/_glue.c")
target_include_directories(_shim PRIVATE "${shim_folder}")
target_compile_definitions(_shim PRIVATE ARK_NODE_DIALECT _CFFI_NO_LIMITED_API)
# The generated wrappers only call other functions: optimizing them further only costs build time.
set_source_files_properties("${shim_source}" PROPERTIES COMPILE_OPTIONS "-w;-Og;-g0")
