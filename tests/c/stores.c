/* Stress mode notices a reference that changes without the store primitives. */
#include <ark/facade.h>
#include <stdint.h>

#include "check.h"

static uint64_t word_of(napi_value value) {
    uint64_t word;
    CHECK(ark_peek_identity(value, &word));
    return word;
}

static napi_value new_text(napi_env env, const char *text) {
    napi_value result;
    OK(napi_create_string_utf8(env, text, NAPI_AUTO_LENGTH, &result));
    return result;
}

/* An object that has survived a stressed collection. Its two fields follow its header. */
static napi_value published_pair(napi_env env, uint64_t **fields) {
    napi_value pair;
    napi_property_descriptor members[] = {
        {.utf8name = "left", .value = new_text(env, "one"), .attributes = napi_writable},
        {.utf8name = "right", .value = new_text(env, "two"), .attributes = napi_writable}};
    OK(napi_create_sendable_object_with_properties(env, 2, members, &pair));
    OK(ark_gc_set_stress(env, true));
    *fields = (uint64_t *)(uintptr_t)word_of(pair) + 1;
    CHECK((*fields)[0] == word_of(members[0].value) && (*fields)[1] == word_of(members[1].value));
    return pair;
}

static void check_noticed(napi_env env) {
    CHECK(ark_gc_verify(env) != napi_ok);
    CHECK(strstr(last_error(env).error_message, "published object changed without a store"));
    OK(ark_gc_verify(env));
}

TEST(a_store_through_the_primitives_passes) {
    uint64_t *fields;
    napi_value pair = published_pair(env, &fields), text = new_text(env, "three");
    OK(napi_set_named_property(env, pair, "left", text));
    CHECK(fields[0] == word_of(text));
    OK(ark_gc_verify(env));
}

TEST(a_raw_store_is_noticed) {
    uint64_t *fields;
    published_pair(env, &fields);
    fields[0] = fields[1];
    check_noticed(env);
}

TEST(a_raw_swap_is_noticed) {
    uint64_t *fields;
    published_pair(env, &fields);
    uint64_t left = fields[0];
    fields[0] = fields[1];
    fields[1] = left;
    check_noticed(env);
}

TEST(a_raw_store_is_noticed_in_a_cell_that_then_dies) {
    uint64_t *fields;
    napi_value pair = published_pair(env, &fields);
    fields[0] = 0;
    OK(ark_delete_local(env, pair));
    check_noticed(env);
}
