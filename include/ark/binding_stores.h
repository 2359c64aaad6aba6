/** For language bindings: the commonest writes, with no datum in between. */
#ifndef ARK_BINDING_STORES_H
#define ARK_BINDING_STORES_H

#include "binding.h"

EXTERN_C_START

/** As `ark_root_set_field` with an `ark_datum_double`. No argument may be NULL. */
NAPI_EXTERN napi_status ark_root_set_double(napi_env env, ark_root object, ark_field field,
                                            double number);
/** As `ark_root_set_field` with an `ark_datum_integer`. No argument may be NULL. */
NAPI_EXTERN napi_status ark_root_set_int32(napi_env env, ark_root object, ark_field field,
                                           int32_t number);
/** As `ark_root_set_field` with an `ark_datum_ascii`. No argument may be NULL. */
NAPI_EXTERN napi_status ark_root_set_ascii(napi_env env, ark_root object, ark_field field,
                                           const char *text, size_t length);

EXTERN_C_END

#endif
