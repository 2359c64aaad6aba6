# A script that writes OUTPUT, a header that defines ARK_BUILD_ID: a hash of the core's sources under
# ROOT, and of the OPTIONS that change what its inline functions do. ARK_SANITIZERS repeats those.

file(GLOB_RECURSE sources RELATIVE "${ROOT}" "${ROOT}/csrc/*.[ch]" "${ROOT}/csrc/*.cpp"
     "${ROOT}/include/*.h")
list(FILTER sources EXCLUDE REGEX "^csrc/python/")
set(hashes "${OPTIONS}")
foreach(source IN LISTS sources)
    file(SHA256 "${ROOT}/${source}" hash)
    string(APPEND hashes " ${source} ${hash}")
endforeach()
string(SHA256 id "${hashes}")
string(SUBSTRING "${id}" 0 16 id)
file(WRITE "${OUTPUT}" "#define ARK_BUILD_ID \"${id}\"\n#define ARK_SANITIZERS \"${OPTIONS}\"\n")
