#include "ark/version.h"

#define QUOTE(text) #text
#define DOTTED(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

const ark_version *ark_get_version(void) {
    static const ark_version version = {
        .major = ARK_VERSION_MAJOR,
        .minor = ARK_VERSION_MINOR,
        .patch = ARK_VERSION_PATCH,
        .text = DOTTED(ARK_VERSION_MAJOR, ARK_VERSION_MINOR, ARK_VERSION_PATCH),
    };
    return &version;
}
