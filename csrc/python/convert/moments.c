#include "python/convert/everyday.h"

#define _PY_DATETIME_IMPL // or the header defines a global, which each interpreter would need
#include <datetime.h>

enum { SECONDS_PER_DAY = 86400, MICROSECONDS = 1000000, MOST_DAYS = 100000000 };

typedef struct {
    PyObject *key_name, *utcoffset_name;
    /** Set once a time in such a zone has been read. */
    _Atomic(PyObject *) zone_info;
    /** Set once a value of C's `datetime` module has been met, so that module is loaded. */
    _Atomic(const PyDateTime_CAPI *) api;
} moment_state;

static np_part moment_part;

static moment_state *state_of(np_state *state) { return np_part_state(state, &moment_part); }

static const PyDateTime_CAPI *api_of(np_state *state) {
    moment_state *own = state_of(state);
    if (!NP_LIKELY(own->api != NULL)) own->api = PyCapsule_Import(PyDateTime_CAPSULE_NAME, 0);
    return own->api;
}

/* ---- To text ---- */

static char *write_after(char *at, char separator, int number, int width) {
    *at = separator;
    return np_write_number(at + 1, (uint64_t)number, width);
}

static char *write_date(char *at, PyObject *date) {
    at = np_write_number(at, (uint64_t)PyDateTime_GET_YEAR(date), 4);
    at = write_after(at, '-', PyDateTime_GET_MONTH(date), 2);
    return write_after(at, '-', PyDateTime_GET_DAY(date), 2);
}

typedef struct {
    int hour, minute, second, microsecond, fold;
    PyObject *zone;
} clock_time;

#define CLOCK_OF(TYPE, o)                                                                          \
    (clock_time) {                                                                                 \
        PyDateTime_##TYPE##_GET_HOUR(o), PyDateTime_##TYPE##_GET_MINUTE(o),                        \
            PyDateTime_##TYPE##_GET_SECOND(o), PyDateTime_##TYPE##_GET_MICROSECOND(o),             \
            PyDateTime_##TYPE##_GET_FOLD(o), PyDateTime_##TYPE##_GET_TZINFO(o)                     \
    }

static char *write_clock(char *at, clock_time t) {
    at = np_write_number(at, (uint64_t)t.hour, 2);
    at = write_after(write_after(at, ':', t.minute, 2), ':', t.second, 2);
    return t.microsecond != 0 ? write_after(at, '.', t.microsecond, 6) : at;
}

/** As `date.toordinal`. The year is taken to start in March, so that its leap day comes last. */
static int64_t ordinal_of(PyObject *date) {
    enum { DAYS_FROM_MARCH_TO_NEW_YEAR = 306 };
    int month = PyDateTime_GET_MONTH(date), year = PyDateTime_GET_YEAR(date) - (month < 3);
    return year * 365 + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5 +
           PyDateTime_GET_DAY(date) - DAYS_FROM_MARCH_TO_NEW_YEAR;
}

/** False unless it is a `timedelta` of whole minutes. */
static bool whole_minutes(const PyDateTime_CAPI *api, PyObject *offset, int *minutes) {
    if (!Py_IS_TYPE(offset, api->DeltaType)) return false;
    int seconds =
        PyDateTime_DELTA_GET_DAYS(offset) * SECONDS_PER_DAY + PyDateTime_DELTA_GET_SECONDS(offset);
    *minutes = seconds / 60;
    return seconds % 60 == 0 && PyDateTime_DELTA_GET_MICROSECONDS(offset) == 0;
}

/** Gives 1 if the zone is an unnamed `timezone` of whole minutes; 0; or -1. */
static int minutes_east(const PyDateTime_CAPI *api, PyObject *zone, int *minutes) {
    *minutes = 0;
    if (zone == api->TimeZone_UTC) return 1;
    if (!Py_IS_TYPE(zone, Py_TYPE(api->TimeZone_UTC))) return 0;
    PyObject *arguments = PyObject_CallMethod(zone, "__getinitargs__", NULL);
    if (arguments == NULL) return -1;
    bool is_usual = PyTuple_GET_SIZE(arguments) == 1 &&
                    whole_minutes(api, PyTuple_GET_ITEM(arguments, 0), minutes);
    Py_DECREF(arguments);
    return is_usual;
}

/** The one that is written in C, and no subclass. */
static bool is_zone_info(PyObject *zone) {
    return PyType_HasFeature(Py_TYPE(zone), Py_TPFLAGS_IMMUTABLETYPE) &&
           strcmp(Py_TYPE(zone)->tp_name, "zoneinfo.ZoneInfo") == 0;
}

/** Gives 1, 0 unless they are whole, or -1. */
static int minutes_at(const moment_state *own, PyObject *zone, PyObject *moment, int *minutes) {
    PyObject *offset =
        moment == NULL ? NULL : PyObject_CallMethodOneArg(zone, own->utcoffset_name, moment);
    if (offset == NULL) return -1;
    bool is_whole = whole_minutes(own->api, offset, minutes);
    Py_DECREF(offset);
    return is_whole;
}

/** As `minutes_east`, for a datetime in a ZoneInfo. It declines where the clocks skip or repeat. */
static int minutes_in_zone(const moment_state *own, PyObject *moment, clock_time t, int *minutes) {
    PyObject *twin = own->api->DateTime_FromDateAndTimeAndFold(
        PyDateTime_GET_YEAR(moment), PyDateTime_GET_MONTH(moment), PyDateTime_GET_DAY(moment),
        t.hour, t.minute, t.second, t.microsecond, Py_None, !t.fold, own->api->DateTimeType);
    int twins = 0, found = minutes_at(own, t.zone, twin, &twins);
    Py_XDECREF(twin);
    if (found > 0) found = minutes_at(own, t.zone, moment, minutes);
    return found > 0 ? *minutes == twins : found;
}

/** Gives 1, 0 unless the zone has a short ASCII key, or -1. */
static int note_zone_key(const moment_state *own, PyObject *zone, np_encoded *result) {
    PyObject *key = PyObject_GetAttr(zone, own->key_name);
    if (key == NULL) return -1;
    size_t length = PyUnicode_CheckExact(key) && PyUnicode_IS_COMPACT_ASCII(key)
                        ? np_ascii_text(key).length
                        : 0;
    bool fits = length > 0 && length <= sizeof result->key;
    if (fits)
        result->detail[NP_MOMENT_ZONE_KEY] =
            np_ascii_datum(memcpy(result->key, np_ascii_text(key).bytes, length), length);
    Py_DECREF(key);
    return result->has_detail = fits;
}

/** Gives 1 and the offset of an aware time, 0 or -1. */
static int encode_zone(np_state *state, np_form form, PyObject *object, clock_time t, int *east,
                       np_encoded *result) {
    const PyDateTime_CAPI *api = api_of(state);
    if (api == NULL) return -1;
    if (form != NP_FORM_DATETIME || t.zone == api->TimeZone_UTC || !is_zone_info(t.zone))
        return minutes_east(api, t.zone, east);
    int found = minutes_in_zone(state_of(state), object, t, east);
    return found > 0 ? note_zone_key(state_of(state), t.zone, result) : found;
}

static char *write_duration(char *at, int64_t total) {
    uint64_t size = (uint64_t)llabs(total), fraction = size % MICROSECONDS;
    uint64_t seconds = size / MICROSECONDS % SECONDS_PER_DAY;
    uint64_t days = size / MICROSECONDS / SECONDS_PER_DAY;
    if (total < 0) *at++ = '-';
    *at++ = 'P';
    if (days != 0 || size == 0) *(at = np_write_number(at, days, 1)) = 'D', at++;
    if (seconds == 0 && fraction == 0) return at;
    at = write_after(at, 'T', (int)seconds, 1);
    if (fraction != 0)
        for (at = write_after(at, '.', (int)fraction, 6); at[-1] == '0';) at--;
    *at = 'S';
    return at + 1;
}

int np_encode_moment(np_state *state, np_form form, PyObject *object, np_encoded *result) {
    char *at = result->plain;
    ark_datum *key = &result->parts[ark_coded_key];
    *key = (ark_datum){.type = ark_datum_absent};
    if (form == NP_FORM_DURATION) {
        int64_t days = PyDateTime_DELTA_GET_DAYS(object);
        if (llabs(days) > MOST_DAYS) return 0;
        key->type = ark_datum_integer;
        key->as.integer =
            (days * SECONDS_PER_DAY + PyDateTime_DELTA_GET_SECONDS(object)) * MICROSECONDS +
            PyDateTime_DELTA_GET_MICROSECONDS(object);
        at = write_duration(at, key->as.integer);
    } else if (form != NP_FORM_TIME) {
        at = write_date(at, object);
    }
    if (form == NP_FORM_DATETIME || form == NP_FORM_TIME) {
        clock_time t = form == NP_FORM_TIME ? CLOCK_OF(TIME, object) : CLOCK_OF(DATE, object);
        result->has_detail = t.fold;
        result->detail[NP_MOMENT_FOLD] =
            (ark_datum){.type = ark_datum_integer, .as.integer = t.fold};
        result->detail[NP_MOMENT_ZONE_KEY].type = result->detail[NP_MOMENT_ZONE_NAME].type =
            ark_datum_null;
        if (form == NP_FORM_DATETIME) *at++ = 'T';
        at = write_clock(at, t);
        if (t.zone != Py_None) {
            int east = 0, found = encode_zone(state, form, object, t, &east, result);
            if (found <= 0) return found;
            at = write_after(at, east < 0 ? '-' : '+', abs(east) / 60, 2);
            at = write_after(at, ':', abs(east) % 60, 2);
            int64_t days = form == NP_FORM_TIME ? 0 : ordinal_of(object);
            int64_t minutes = (days * 24 + t.hour) * 60 + t.minute - east;
            key->type = ark_datum_integer;
            key->as.integer = (minutes * 60 + t.second) * MICROSECONDS + t.microsecond;
        }
    }
    result->parts[ark_coded_plain] = np_ascii_datum(result->plain, (size_t)(at - result->plain));
    result->parts[ark_coded_detail].type = ark_datum_null;
    if (key->type == ark_datum_absent) *key = result->parts[ark_coded_plain];
    return 1;
}

/* ---- From text, which C may have written, so it is not trusted ---- */

typedef struct {
    const char *at;
    bool failed;
} scanner;

NP_INLINE bool skip(scanner *s, char wanted) { return *s->at == wanted && s->at++; }

NP_INLINE int take_number(scanner *s, char separator, int width) {
    int number = 0;
    s->failed |= separator != '\0' && !skip(s, separator);
    for (; width > 0 && (unsigned)(*s->at - '0') <= 9; width--)
        number = number * 10 + *s->at++ - '0';
    s->failed |= width != 0;
    return number;
}

static PyObject *zone_by_key(moment_state *own, const string *key) {
    if (!NP_LIKELY(own->zone_info != NULL)) {
        PyObject *type = np_import(py_ZoneInfo), *none = NULL;
        if (type == NULL) return NULL;
        if (!atomic_compare_exchange_strong(&own->zone_info, &none, type)) Py_DECREF(type);
    }
    PyObject *zone = np_ascii_string((ark_text){key->bytes, string_length(key)});
    if (zone != NULL) Py_SETREF(zone, PyObject_CallOneArg(own->zone_info, zone));
    return zone;
}

/** False unless it is a fold, and perhaps the key of a ZoneInfo. */
static bool read_detail(const tuple *detail, int *fold, const string **zone_key) {
    if (detail->length != NP_MOMENT_DETAILS || tuple_at(detail, NP_MOMENT_ZONE_NAME) != VALUE_NULL)
        return false;
    value key = tuple_at(detail, NP_MOMENT_ZONE_KEY);
    *fold = tuple_at(detail, NP_MOMENT_FOLD) == small_integer_value(1);
    *zone_key = value_is(key, ark_kind_string) && cell_has(value_cell(key), STRING_ASCII)
                    ? value_cell(key)
                    : NULL;
    return (*zone_key != NULL || key == VALUE_NULL) &&
           tuple_at(detail, NP_MOMENT_FOLD) == small_integer_value(*fold);
}

/** A new reference. `key` may be NULL. */
static PyObject *take_zone(moment_state *own, scanner *s, const string *key) {
    const PyDateTime_CAPI *api = own->api;
    int sign = skip(s, '-') ? -1 : skip(s, '+');
    int hours = sign != 0 ? take_number(s, '\0', 2) : 0;
    int minutes = sign != 0 ? hours * 60 + take_number(s, ':', 2) : 0;
    if (key != NULL) return zone_by_key(own, key);
    if (sign == 0) return Py_NewRef(Py_None);
    if (minutes == 0) return Py_NewRef(api->TimeZone_UTC);
    PyObject *zone = api->Delta_FromDelta(0, sign * minutes * 60, 0, 1, api->DeltaType);
    if (zone != NULL) Py_SETREF(zone, api->TimeZone_FromTimeZone(zone, NULL));
    return zone;
}

static PyObject *duration_of(const PyDateTime_CAPI *api, int64_t total) {
    int64_t seconds = total / MICROSECONDS;
    return api->Delta_FromDelta((int)(seconds / SECONDS_PER_DAY), (int)(seconds % SECONDS_PER_DAY),
                                (int)(total % MICROSECONDS), 1, api->DeltaType);
}

PyObject *np_decode_moment(np_state *state, np_form form, const ark_coded_glance *coded) {
    const PyDateTime_CAPI *api = api_of(state);
    if (api == NULL) return NULL;
    int fold = 0;
    const string *zone_key = NULL;
    if (coded->detail != NULL && (!(form == NP_FORM_DATETIME || form == NP_FORM_TIME) ||
                                  !read_detail(coded->detail, &fold, &zone_key)))
        return NULL;
    if (form == NP_FORM_DURATION) return coded->has_count ? duration_of(api, coded->count) : NULL;
    scanner s = {coded->plain, false};
    const char *end = coded->plain + coded->length;
    int year = 0, month = 0, day = 0;
    if (form != NP_FORM_TIME) {
        year = take_number(&s, '\0', 4);
        month = take_number(&s, '-', 2);
        day = take_number(&s, '-', 2);
    }
    if (form == NP_FORM_DATE)
        return s.failed || s.at != end ? NULL : api->Date_FromDate(year, month, day, api->DateType);
    int hour = take_number(&s, form == NP_FORM_TIME ? '\0' : 'T', 2);
    int minute = take_number(&s, ':', 2), second = take_number(&s, ':', 2);
    int microsecond = *s.at == '.' ? take_number(&s, '.', 6) : 0;
    PyObject *zone = take_zone(state_of(state), &s, zone_key), *result = NULL;
    if (zone != NULL && !s.failed && s.at == end)
        result =
            form == NP_FORM_TIME
                ? api->Time_FromTimeAndFold(hour, minute, second, microsecond, zone, fold,
                                            api->TimeType)
                : api->DateTime_FromDateAndTimeAndFold(year, month, day, hour, minute, second,
                                                       microsecond, zone, fold, api->DateTimeType);
    Py_XDECREF(zone);
    return result;
}

static int moment_exec(PyObject *Py_UNUSED(module), np_state *state) {
    moment_state *own = state_of(state);
    return (own->key_name = PyUnicode_InternFromString("key")) &&
                   (own->utcoffset_name = PyUnicode_InternFromString("utcoffset"))
               ? 0
               : -1;
}

NP_PART(moment_part, .exec = moment_exec, .state_size = sizeof(moment_state), .object_count = 3);
