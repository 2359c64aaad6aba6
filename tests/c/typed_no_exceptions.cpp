/* The typed C++ layer under -fno-exceptions: a failure is handled, or it ends the process. */
#include "typed.h"

#ifdef __cpp_exceptions
#error "Build this with -fno-exceptions"
#endif

using sim::Entity;

static ark::Ref<Entity> frozen_entity(napi_env env) {
    ark::Ref<Entity> entity = ark::make<Entity>(1);
    OK(ark_freeze_deep(env, handle_of(env, entity)));
    return entity;
}

TEST(a_plain_call_that_fails_ends_the_process_with_its_message) {
    ark::Ref<Entity> entity = frozen_entity(env);
    CHECK(aborts_saying("Entity.x: Cannot assign", [&] { entity->x = 1; }));
    CHECK(aborts_saying("Element 0 is past the end", [] { ark::Array<int>::make().get(0); }));
    CHECK(aborts_saying("Entity.x: Cannot assign", [&] { entity->step(1).value(); }));
}

TEST(a_failure_must_be_looked_at) {
    ark::Ref<Entity> entity = frozen_entity(env);
    CHECK(aborts_saying("dropped unchecked", [&] { (void)entity->x.set(std::nothrow, 1); }));
    CHECK(aborts_saying("dropped unchecked", [&] {
        ark::Result<double> kept = entity->step(1);
        kept = 2.0;
        kept.ignore();
    }));
    entity->step(1).ignore();
    CHECK(entity->step(1).value_or(-1) == -1 && entity->x == 0);
}

TEST(the_error_that_a_method_returns_reaches_its_caller) {
    napi_value self = handle_of(env, frozen_entity(env)), result;
    FAILS(napi_call_function(env, self, get_named(env, self, "step"), 0, nullptr, &result),
          napi_pending_exception, ark_cause_frozen);
    CHECK_THROWN("TypeError: Entity.x: Cannot assign to read only property");
}

TEST(a_module_whose_definition_fails_throws_instead_of_aborting) {
    auto fill = [](ark::Module &m) { m.def("f", [](uint8_t) {}, ark::arg("n") = 300); };
    CHECK(ark::detail::init_module(env, made_by(env, napi_create_object), fill) == nullptr);
    CHECK_THROWN("RangeError: The default of f() argument 'n' must be from 0 to 255");
}
