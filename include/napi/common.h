/** OpenHarmony's scheduling enumerations. */
#ifndef ARK_NAPI_COMMON_H
#define ARK_NAPI_COMMON_H

typedef enum {
    napi_qos_background,
    napi_qos_utility,
    napi_qos_default,
    napi_qos_user_initiated,
} napi_qos_t;

typedef enum { napi_event_mode_default, napi_event_mode_nowait } napi_event_mode;

typedef enum {
    napi_priority_immediate,
    napi_priority_high,
    napi_priority_low,
    napi_priority_idle,
} napi_task_priority;

#endif
