/* A realm's own callbacks for rejections that nobody handles. They run as jobs. */
#pragma once

#include "object/env.h"

typedef enum { REJECTION_UNHANDLED, REJECTION_HANDLED_LATE } rejection_news;

/* Each is the token of a reference to a function, which its maker keeps. */
bool rejections_track(napi_env env, uint64_t callback, uint64_t check);
/* False if the realm has no callback, or no memory. It reaches no safepoint. */
bool rejections_tell(napi_env env, rejection_news news, value promise, value reason);
