/**
 * Operations on all that a value leads to. None of them recurses, and each keeps cycles and
 * aliasing. Functions, externals, channels, locks and conditions are neither entered nor copied.
 */
#ifndef ARK_DEEP_H
#define ARK_DEEP_H

#include "root.h"

EXTERN_C_START

/**
 * Makes a sendable value, and all that it holds, read-only for good. It throws, with nothing
 * changed, if it meets a container that is being written or a buffer that is borrowed for writing.
 * Other threads may see a large value partly frozen until it returns. If one of them begins such a
 * write or borrow meanwhile, and keeps it for over a second, it throws and part stays frozen.
 */
NAPI_EXTERN napi_status ark_freeze_deep(napi_env env, napi_value value);

/**
 * A copy with the same classes, which is not frozen. No constructor runs. It throws if it would
 * have to copy an object that has native data. `copies` is NULL or a SendableMap from objects to
 * their copies, which a deep copy uses and extends.
 */
NAPI_EXTERN napi_status ark_copy(napi_env env, napi_value value, bool deep, napi_value copies,
                                 napi_value *result);

/** As `napi_serialize_inner`, but a failure throws an error that says why. */
NAPI_EXTERN napi_status ark_serialize(napi_env env, napi_value value, napi_value transfer_list,
                                      napi_value clone_list, bool transfer_by_default,
                                      bool clone_sendables_by_default, void **result);
/** As `napi_delete_serialization_data`, with no env. NULL is ignored. */
NAPI_EXTERN void ark_delete_serialization(void *data);

EXTERN_C_END

#endif
