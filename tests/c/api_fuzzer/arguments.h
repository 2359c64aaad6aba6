/* Random arguments for the API fuzzer: mostly usable, but also NULL, stale, foreign or absurd. */
#pragma once

#include "binding/datum.h"
#include <ark/sendable.h>
#include <math.h>
#include <stdatomic.h>

/* No count exceeds FEW, and every buffer holds that many items. */
enum { FEW = 8, POOL_SIZE = 32 };

typedef enum { VALUES, REFERENCES, SENDABLE_REFERENCES, SCOPES, CALLBACK_INFOS, POOLS } pool;

typedef struct {
    napi_env env;
    uint64_t random;
    int budget;          /* the calls that callbacks may still make */
    unsigned last_place; /* in a pool */
    void *pools[POOLS][POOL_SIZE];
} fuzzer;

/* What every thread has seen lately. To all but one of them, most of it is foreign. */
static _Atomic(void *) exchange[POOLS][POOL_SIZE];

static napi_value fuzzing_callback(napi_env env, napi_callback_info info);

static unsigned below(fuzzer *f, unsigned bound) {
    f->random = f->random * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(f->random >> 33) % bound;
}

#define ONE_OF(f, choices) (choices)[below(f, sizeof(choices) / sizeof *(choices))]

static void *or_null(fuzzer *f, const void *pointer) {
    return below(f, 40) == 0 ? NULL : (void *)pointer;
}

/* A sparse array can be billions long, and walking it would take minutes. */
static bool may_be_endless(napi_env env, napi_value handle) {
    bool is_array = false;
    uint32_t length = UINT32_MAX;
    if (napi_is_array(env, handle, &is_array) != napi_ok || !is_array) return false;
    (void)napi_get_array_length(env, handle, &length);
    return length > 1 << 24;
}

static void keep(fuzzer *f, pool which, void *token) {
    if (which == VALUES && may_be_endless(f->env, token)) return;
    f->pools[which][below(f, POOL_SIZE)] = token;
    atomic_store_explicit(&exchange[which][below(f, POOL_SIZE)], token, memory_order_relaxed);
}

static void *any_token(fuzzer *f, pool which) {
    /* Repeats reach the calls that want two of a kind, and pass one object as both. */
    unsigned at = f->last_place = below(f, 6) == 0 ? f->last_place : below(f, POOL_SIZE);
    bool from_others = below(f, which == SENDABLE_REFERENCES ? 2 : 30) == 0;
    return or_null(f, from_others ? atomic_load_explicit(&exchange[which][at], memory_order_relaxed)
                                  : f->pools[which][at]);
}

static napi_env any_env(fuzzer *f) { return or_null(f, f->env); }

static int64_t any_integer(fuzzer *f) {
    static const int64_t edges[] = {-1,         -9,        64,        300,       INT32_MAX,
                                    UINT32_MAX, 1LL << 32, 1LL << 53, INT64_MAX, INT64_MIN};
    return below(f, 6) == 0 ? ONE_OF(f, edges) : below(f, FEW + 1);
}

static double any_double(fuzzer *f) {
    static const double edges[] = {-0.0, 0.5, -2.5, 1e300, 1e-300, NAN, INFINITY, -INFINITY};
    return below(f, 2) == 0 ? ONE_OF(f, edges) : (double)any_integer(f);
}

static const char *any_text(fuzzer *f) {
    static const char texts[][48] = {"",
                                     "a",
                                     "b",
                                     "0",
                                     "7",
                                     "length",
                                     "next",
                                     "then",
                                     "toString",
                                     "valueOf",
                                     "toJSON",
                                     "constructor",
                                     "prototype",
                                     "\xC3\xA9\xF0\x9F\x98\x80",
                                     "\xFF\xE2\x82",
                                     "[1,2]",
                                     "{\"a\":1}",
                                     "{\"a\":[1.5,{\"0\":null}],\"b\":12345678901234567890}"};
    return or_null(f, ONE_OF(f, texts));
}

/* Never freed or moved, since an external buffer may go on using it. */
static void *any_bytes(fuzzer *f) {
    static __thread uint64_t *bytes;
    __attribute__((used)) static _Atomic(uint64_t *) all[16]; /* so that none looks leaked */
    static atomic_uint count;
    if (bytes == NULL) all[count++ % 16] = bytes = calloc(FEW * FEW, sizeof *bytes);
    return or_null(f, bytes);
}

static void using_finalizer(napi_env env, void *data, void *hint) {
    (void)data, (void)hint;
    napi_value made;
    (void)napi_create_object(env, &made);
}

static napi_finalize any_finalizer(fuzzer *f) { return below(f, 4) == 0 ? NULL : using_finalizer; }
static napi_callback any_callback(fuzzer *f) { return below(f, 40) == 0 ? NULL : fuzzing_callback; }

static const napi_value *any_values(fuzzer *f, napi_value room[FEW]) {
    for (int i = 0; i < FEW; i++) room[i] = any_token(f, VALUES);
    return or_null(f, room);
}

static napi_property_attributes any_attributes(fuzzer *f) {
    static const unsigned places[] = {0, NATIVE_STATIC, NATIVE_INSTANCE, NATIVE_INSTANCE_OBJECT,
                                      NATIVE_INSTANCE_GENERIC};
    return ONE_OF(f, places) | below(f, 8) | below(f, 2);
}

static void *sometimes(fuzzer *f, unsigned one_in, pool which) {
    return below(f, one_in) == 0 ? any_token(f, which) : NULL;
}

static const napi_property_descriptor *any_descriptors(fuzzer *f,
                                                       napi_property_descriptor room[FEW]) {
    for (napi_property_descriptor *d = room; d < room + FEW; d++) {
        d->utf8name = any_text(f);
        d->name = any_token(f, VALUES);
        d->method = below(f, 5) == 0 ? fuzzing_callback : NULL;
        d->getter = below(f, 8) == 0 ? fuzzing_callback : NULL;
        d->setter = below(f, 8) == 0 ? fuzzing_callback : NULL;
        d->value = sometimes(f, 3, VALUES);
        d->attributes = any_attributes(f);
    }
    return or_null(f, room);
}

static napi_value any_name(fuzzer *f) {
    napi_value name = any_token(f, VALUES);
    if (below(f, 20) != 0)
        (void)napi_create_string_utf8(f->env, any_text(f), NAPI_AUTO_LENGTH, &name);
    return name;
}

typedef struct {
    ark_property items[FEW];
    ark_field_type types[FEW];
} property_room;

static const ark_property *any_properties(fuzzer *f, property_room *room) {
    for (int i = 0; i < FEW; i++) {
        room->types[i] = (ark_field_type){below(f, 257), below(f, 3) | below(f, 2) * 4,
                                          sometimes(f, 12, VALUES)};
        room->items[i] = (ark_property){any_name(f), sometimes(f, 4, VALUES), any_attributes(f),
                                        below(f, 3), below(f, 2) == 0 ? &room->types[i] : NULL};
    }
    return or_null(f, room->items);
}

static const ark_native_body *any_body(fuzzer *f, ark_native_body *room) {
    *room = (ark_native_body){
        .callback = any_callback(f), .finalize = any_finalizer(f), .native_size = below(f, 1000)};
    return or_null(f, room);
}

typedef struct {
    ark_class_definition definition;
    property_room lists[3];
} class_room;

static const ark_class_definition *any_class(fuzzer *f, class_room *room) {
    ark_class_definition *d = &room->definition;
    *d = (ark_class_definition){
        .name = any_name(f), .brand = any_name(f), .parent = sometimes(f, 2, VALUES)};
    if (below(f, 2) == 0) any_body(f, &d->constructor);
    ark_property_list *lists[] = {&d->instance, &d->statics, &d->prototype};
    for (int i = 0; i < 3; i++)
        *lists[i] = (ark_property_list){below(f, 4), any_properties(f, &room->lists[i])};
    return or_null(f, d);
}

static const ark_datum *any_datums(fuzzer *f, ark_datum room[FEW]) {
    for (int i = 0; i < FEW; i++) {
        room[i] = below(f, 3) == 0
                      ? (ark_datum){.type = ark_datum_integer, .as.integer = any_integer(f)}
                      : (ark_datum){.type = ark_datum_handle, .as.handle = any_token(f, VALUES)};
    }
    return or_null(f, room);
}
