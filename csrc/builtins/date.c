/* The class Date. It is built from a time or another date, and shows itself in UTC. */
#include "builtins/date.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "containers/array/sequence.h"
#include "object/unicode.h"

static const family dates = {ark_kind_date, true};
static builtin_class date_class;

static double clipped(double time) { return fabs(time) <= 8.64e15 ? trunc(time) + 0.0 : NAN; }

date *date_new(napi_env env, double time) {
    date *fresh = builtin_new(env, &date_class);
    if (fresh != NULL) fresh->time = clipped(time);
    return fresh;
}

static double time_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec * 1000 + trunc((double)now.tv_nsec / 1e6);
}

static value static_now(napi_env env, const call *c) {
    (void)env, (void)c;
    return double_value(time_now());
}

static value get_time(napi_env env, const call *c) {
    RECEIVER(date);
    return double_value(self->time);
}

static value set_time(napi_env env, const call *c) {
    RECEIVER(date);
    value time = value_to_number(env, call_arg(c, 0));
    if (time == VALUE_EMPTY) return VALUE_EMPTY;
    self->time = clipped(value_number(time));
    return double_value(self->time);
}

static value construct(napi_env env, const call *c) {
    if (c->new_target == VALUE_EMPTY) return throw_needs_new(env, c, "Date");
    RECEIVER(date);
    if (c->argc > 1 || value_is(call_arg(c, 0), ark_kind_string))
        return throw_type_error(env, ark_cause_unsupported,
                                "A Date is made from milliseconds since 1970, or from a Date");
    self->time = time_now();
    return c->argc == 0 || set_time(env, c) != VALUE_EMPTY ? c->receiver : VALUE_EMPTY;
}

static value to_iso_string(napi_env env, const call *c) {
    RECEIVER(date);
    if (isnan(clipped(self->time))) return throw_range(env, "Invalid time value");
    int64_t time = (int64_t)self->time, milliseconds = (time % 1000 + 1000) % 1000;
    time_t seconds = (time - milliseconds) / 1000;
    struct tm t;
    gmtime_r(&seconds, &t);
    int year = t.tm_year + 1900;
    const char *sign = year < 0 ? "-" : year > 9999 ? "+" : "";
    return cell_value(string_format(env, "%s%0*d-%02d-%02dT%02d:%02d:%02d.%03dZ", sign,
                                    *sign ? 6 : 4, abs(year), t.tm_mon + 1, t.tm_mday, t.tm_hour,
                                    t.tm_min, t.tm_sec, (int)milliseconds));
}

static value to_json(napi_env env, const call *c) {
    RECEIVER(date);
    return isnan(clipped(self->time)) ? VALUE_NULL : to_iso_string(env, c);
}

static value to_string(napi_env env, const call *c) {
    value text = to_json(env, c);
    return text == VALUE_NULL ? cell_value(string_from_c(env, "Invalid Date")) : text;
}

static builtin_class date_class = {.intrinsic = BUILTIN_LOCAL,
                                   .name = "Date",
                                   .layout = {ark_kind_date, 0, sizeof(date), sizeof(date)},
                                   .construct = construct,
                                   .data = &dates,
                                   .members = (const builtin_member[]){
                                       METHOD(&dates, "getTime", get_time),
                                       METHOD(&dates, "setTime", set_time),
                                       METHOD(&dates, "toISOString", to_iso_string),
                                       METHOD(&dates, "toJSON", to_json),
                                       METHOD(&dates, "toString", to_string),
                                       METHOD(&dates, "valueOf", get_time),
                                       STATIC_METHOD(&dates, "now", static_now),
                                       {0},
                                   }};

AT_LOAD void register_dates(void) {
    static object_descriptor descriptor = {.cell.name = "date"};
    static global_entry entry;
    object_register_kind(ark_kind_date, &descriptor);
    global_add_class(&entry, &date_class);
}
