/* The typed C++ layer, with no Python. */
#include "typed.h"

#include <ark/leaks.h>
#include <ark/shared_module.h>
#include <thread>
#include <unordered_set>

using namespace std::chrono_literals;
using sim::Entity;
using Entities = ark::Array<ark::Ref<Entity>>;

namespace {

struct Player : ark::Class<Player, Entity> {
    ARK_FIELD_DEFAULT(serial, UINT64_MAX, uint64_t);
};

struct World : ark::Class<World> {
    ARK_FIELD(entities, Entities);
    ARK_FIELD(scores, ark::Map<std::string, int>);
    ARK_FIELD(lock, ark::Lock);
    ARK_FIELD_DEFAULT(ticks, 0, int64_t);
};

struct Taken : ark::Class<Taken> {
    ARK_PYTHON_CLASS("elsewhere:Taken");
    ARK_FIELD(name, std::string);
    ARK_FIELD(id, int64_t);
};

struct Mistaken : ark::Class<Mistaken> {
    ARK_PYTHON_CLASS("elsewhere:Mistaken");
    ARK_FIELD(nmae, std::string);
    ARK_FIELD(x, int64_t);
    ARK_FIELD(next, ark::Ref<Entity>);
};

ark::Ref<World> new_world() {
    return ark::make<World>(Entities::make(), ark::Map<std::string, int>::make(),
                            ark::Lock::make());
}

template <typename F> ark_cause cause_of(F body) {
    try {
        body();
    } catch (const ark::Error &error) {
        return error.cause();
    }
    return ark_cause_none;
}

} // namespace

struct Clash : ark::Class<Clash> {};

static_assert(sizeof(ark::Ref<Player>) == sizeof(void *));
static_assert(std::is_nothrow_move_constructible_v<ark::Ref<Entity>> &&
              std::is_nothrow_move_constructible_v<Entities>);

TEST(fields_read_and_write_like_members) {
    auto a = ark::make<Entity>(INT64_MIN),
         b = ark::make<Entity>(2, 2, std::string("é\0z", 4), 9, a);
    CHECK(a->id == INT64_MIN && a->x == 0 && a->name == "nameless" && a->next == std::nullopt);
    CHECK(b->name.get().size() == 4 && b->level == 9 && b->next == a);
    CHECK(b->next->id == INT64_MIN);
    a->x = b->x;
    a->name = b->name;
    a->name += "!";
    a->id = 1798899110123456789;
    CHECK((a->x *= b->x) == 4 && b->x == 2 && a->name.get().back() == '!' && a->level++ == 1);
    CHECK_TEXT(get_named(env, handle_of(env, a), "id"), "1798899110123456789");
    b->next = std::nullopt;
    CHECK(!b->next.get() && a->level == 2);
}

TEST(a_value_that_does_not_fit_is_refused_in_both_directions) {
    auto entity = ark::make<Entity>(1);
    const char *range = "Entity.level must be from 0 to 255";
    REFUSED(entity->level.set(std::nothrow, 256), ark_cause_overflow, range);
    REFUSED(entity->level.set(std::nothrow, -1), ark_cause_overflow, range);
    REFUSED(ark::make<Entity>(std::nothrow, 1, 0, "", 256), ark_cause_overflow, range);
    CHECK(!entity->id.set(std::nothrow, UINT64_MAX) && entity->id == 1 && entity->level == 1);
    REFUSED(entity->next.set(std::nothrow, ark::Ref<Entity>()), ark_cause_field_type,
            "Entity.next must be Entity | None, not an empty reference");
    OK(napi_set_named_property(env, handle_of(env, entity), "level", new_int(env, 300)));
    REFUSED(entity->level.get(std::nothrow), ark_cause_overflow, range);
    REFUSED(ark::Ref<Entity>()->x.get(std::nothrow), ark_cause_null_argument,
            "Entity.x was used through an empty reference");
    REFUSED(Entities().size(std::nothrow), ark_cause_null_argument,
            "This SendableArray[Entity] is an empty reference");
}

TEST(integer_arithmetic_is_exact_or_changes_nothing) {
    const int64_t timestamp = 1798899110123456789, safe = (int64_t{1} << 53) - 1;
    auto player = ark::make<Player>(timestamp, 0, "", 255);
    CHECK(player->id.atomic_add(2) == timestamp + 2 && (player->id = safe) == safe);
    CHECK(player->id.atomic_add(2) == safe + 2 && player->x.atomic_add(0.5) == 0.5);
    REFUSED(player->level.atomic_add(std::nothrow, 1), ark_cause_overflow,
            "Entity.level must be from 0 to 255");
    player->id = INT64_MIN;
    CHECK(cause_of([&] { player->serial++; }) == ark_cause_overflow);
    CHECK(cause_of([&] { player->id -= 1; }) == ark_cause_overflow);
    CHECK(cause_of([&] { player->id *= 2; }) == ark_cause_overflow);
    CHECK(cause_of([&] { player->id /= -1; }) == ark_cause_overflow);
    CHECK(cause_of([&] { player->id /= 0; }) == ark_cause_out_of_range);
    CHECK(player->id == INT64_MIN && player->level == 255 && player->serial == UINT64_MAX);
    CHECK((player->id /= size_t{2}) == INT64_MIN / 2 && (player->serial += -1) == UINT64_MAX - 1);
}

TEST(a_plain_call_throws_and_a_dropped_failure_aborts) {
    auto entity = ark::make<Entity>(1);
    OK(ark_freeze_deep(env, handle_of(env, entity)));
    CHECK(cause_of([&] { entity->x = 1; }) == ark_cause_frozen && entity->x == 0);
    CHECK(aborts_saying("dropped unchecked", [&] { (void)entity->x.set(std::nothrow, 1); }));
}

TEST(references_move_copy_and_free_themselves) {
    napi_value probe = nullptr;
    napi_ref weak = nullptr;
    napi_handle_scope scope = nullptr;
    std::vector<ark::Ref<Entity>> all;
    for (int i = 0; i < 100; i++) all.push_back(ark::make<Entity>(i)); // NOLINT: it must grow
    OK(napi_open_handle_scope(env, &scope));
    OK(napi_create_reference(env, handle_of(env, all[7]), 0, &weak));
    OK(napi_close_handle_scope(env, scope));
    ark::Ref<Entity> copy = all[7], moved = std::move(all[8]);
    std::unordered_set<ark::Ref<Entity>> distinct{copy, all[7], moved};
    CHECK(!all[8] && copy == all[7] && copy != moved && distinct.size() == 2);
    distinct.clear();
    all.clear();
    collected(env);
    CHECK(copy->id == 7 && moved->id == 8);
    std::thread([ending = std::move(copy)] { CHECK(ending->name == "nameless"); }).join();
    collected(env);
    OK(napi_get_reference_value(env, weak, &probe));
    CHECK(probe == nullptr);
    OK(napi_delete_reference(env, weak));
}

TEST(a_subclass_has_its_parents_fields_and_is_cast_with_a_check) {
    ark::Ref<Entity> player = ark::make<Player>(3, 1.5);
    CHECK(player->step(1).value() == 2.5 && player.as<Player>()->serial == UINT64_MAX);
    CHECK(!ark::make<Entity>(1).as<Player>() && !player.as<World>());
    REFUSED(ark::Value::of(player).as<ark::Ref<World>>(std::nothrow), ark_cause_field_type,
            "The value must be World, not Player");
}

TEST(arrays_and_maps_work_with_range_for) {
    auto world = new_world();
    for (int i = 0; i < 5; i++) world->entities->push_back(ark::make<Player>(i));
    CHECK(world->entities->erase(1)->id == 1);
    CHECK(world->entities->pop_back().value_or(ark::Ref<Entity>())->id == 4);
    for (const auto &entity : world->entities.get())
        world->scores->set(std::to_string(entity->id), 1);
    CHECK(!world->scores->insert("2", 5) && world->scores->insert("9", 5));
    world->scores->erase("0");
    std::string seen;
    for (const auto &[key, score] : world->scores.get())
        seen += key + "=" + std::to_string(score) + " ";
    for (const std::string &word : ark::Array<std::string>::make("a", "b")) seen += word;
    check_text(seen.c_str(), "2=1 3=1 9=5 ab", __FILE__, __LINE__);
    CHECK(world->scores->at("9") == 5 && !world->scores->find("0") && world->scores->size() == 3);
    REFUSED(world->scores->at(std::nothrow, "0"), ark_cause_out_of_range,
            "The map has no such key");

    auto ids = ark::ConcurrentMap<int64_t, std::optional<double>>::make();
    ids.set(INT64_MAX, std::nullopt);
    CHECK(ids.contains(INT64_MAX) && !ids.contains(INT64_MAX - 1) && !ids.at(INT64_MAX));
}

TEST(an_element_is_checked_when_it_is_read) {
    auto numbers = ark::Array<int>::make(1, 2);
    numbers.set(0, 5);
    OK(napi_set_element(env, handle_of(env, numbers), 1, new_string(env, "two")));
    CHECK(numbers[0] == 5 && !numbers.set(std::nothrow, 2, 0) &&
          !numbers.get(std::nothrow, SIZE_MAX));
    REFUSED(numbers.get(std::nothrow, 1), ark_cause_field_type, "Element 1 must be int, not str");
    CHECK(!numbers.pop_back(std::nothrow) && numbers.size() == 2);
    int sum = 0;
    try {
        for (int number : numbers) sum += number;
    } catch (const ark::Error &) {
        sum = -sum;
    }
    CHECK(sum == -5 && !ark::Array<int>::make().pop_back());
}

TEST(a_channel_closes_with_its_last_sender_and_a_guard_releases_its_lock) {
    auto world = new_world();
    auto channel = ark::Channel<ark::Ref<Entity>>::make(4);
    const int each = 50;
    int guarded = 0, received = 0;
    std::vector<std::thread> producers;
    ark::Sender<ark::Ref<Entity>> sender = channel.sender();
    for (int t = 0; t < 2; t++)
        producers.emplace_back([&, sender] { // NOLINT(performance-inefficient-vector-operation)
            for (int i = 0; i < each; i++) {
                sender.send(ark::make<Entity>(1));
                world->ticks.atomic_add(1);
                ark::Guard guard = world->lock->acquire();
                guarded++;
            }
        });
    sender.reset();
    for (const auto &entity : channel) received += static_cast<int>(entity->id);
    for (std::thread &producer : producers) producer.join();
    CHECK(received == 2 * each && guarded == received && world->ticks == received);
    CHECK(channel.send(std::nothrow, ark::make<Entity>(1)).error().cause() == ark_cause_closed);
}

TEST(waits_time_out_and_guards_move) {
    CHECK(ark::Channel<int>::make().recv(std::nothrow, 1us).error().cause() == ark_cause_timeout);
    ark::Lock lock = ark::Lock::named("typed");
    CHECK(lock == ark::Lock::named("typed") && lock != ark::Lock::make());
    std::vector<ark::Guard> readers;
    readers.push_back(lock.acquire_shared());
    readers.push_back(lock.acquire_shared(0s));
    CHECK(lock.acquire(std::nothrow, -1s).error().cause() == ark_cause_timeout);
    readers.clear();
    ark::Guard guard = lock.acquire(0s);
    guard.release();
    guard.release();
    CHECK(lock.acquire(std::nothrow, 0s).ok());
}

TEST(node_api_calls_a_method_and_bad_arguments_throw) {
    napi_value self = handle_of(env, ark::make<Entity>(1)), step = get_named(env, self, "step");
    napi_value result,
        arguments[] = {new_int(env, 2), new_string(env, ""), made_by(env, napi_create_object)};
    OK(napi_call_function(env, self, step, 0, nullptr, &result));
    OK(napi_call_function(env, self, step, 1, arguments, &result));
    CHECK_TEXT(result, "2.5");
    THROWS(napi_call_function(env, self, step, 1, arguments + 1, &result),
           "TypeError: step() argument 'dt' must be float, not str");
    THROWS(napi_call_function(env, self, step, 1, arguments + 2, &result),
           "TypeError: step() takes only sendable values");
    THROWS(napi_call_function(env, self, step, 2, arguments, &result),
           "TypeError: step() takes at most 1 arguments");
    THROWS(napi_call_function(env, handle_of(env, new_world()), step, 0, nullptr, &result),
           "TypeError: step() argument 'self' must be Entity, not World");
}

TEST(functions_nest_and_their_errors_pass_through) {
    using Step = ark::Function<std::string(int)>;
    Step down;
    down = Step::make([&](int n) -> std::string {
        if (n < 0) throw std::invalid_argument("negative");
        return n == 0 ? "" : n == 9 ? down(-1) : down(n - 1) + "x";
    });
    CHECK(down(6) == "xxxxxx");
    REFUSED(down(std::nothrow, 10), ark_cause_out_of_range, "negative");
    REFUSED(ark::Value::of(down).as<ark::Function<int(int)>>()(std::nothrow, 0),
            ark_cause_field_type, "The result of the function must be int, not str");
}

TEST(a_struct_is_bound_to_another_class_once_and_by_name) {
    REFUSED(ark::make<Taken>(std::nothrow), ark_cause_bad_argument,
            "Taken has not met Python's class yet; call bind first");
    ark::bind<Taken>(ark::class_of<Entity>());
    ark::Ref<Entity> made = ark::make<Taken>("ada", 4).as<Entity>();
    CHECK(made->id == 4 && made->name == "ada" && made->level == 1);
    REFUSED(ark::bind<Mistaken>(std::nothrow, ark::class_of<Entity>()), ark_cause_field_type,
            "The class Entity does not match the C++ struct Mistaken: it has no field nmae; its x "
            "is float, not int; its next is sim.Entity | None, not Entity");
    CHECK(!ark::bind<Mistaken>(std::nothrow, ark::Value::of(1)));
}

TEST(a_class_is_a_shared_module_under_its_qualified_name) {
    napi_value mine = ark::class_of<Entity>().to_handle(env), found = nullptr;
    OK(ark_shared_module(env, "sim.Entity", NAPI_AUTO_LENGTH, nullptr, nullptr, &found));
    CHECK(are_same(env, mine, found));
    auto offer = [](napi_env, void *data) { return static_cast<napi_value>(data); };
    OK(ark_shared_module(env, "Clash", NAPI_AUTO_LENGTH, offer, mine, &found));
    CHECK(ark::make<Clash>(std::nothrow).error().cause() == ark_cause_fixed_layout);
}

TEST(a_thread_leaves_no_env_though_its_last_destructors_use_the_layer) {
    struct Reporter {
        // NOLINTNEXTLINE(bugprone-exception-escape): ending the test is right then
        ~Reporter() { CHECK(ark::make<Entity>(std::nothrow, 1).ok()); }
    };
    auto count_envs = [&] {
        ark_census *census = nullptr;
        OK(ark_take_census(env, &census));
        size_t count = census->env_count;
        ark_free_census(census);
        return count;
    };
    size_t before = count_envs();
    for (int i = 0; i < 10; i++)
        std::thread([] {
            static thread_local Reporter first, second;
            ark::make<Entity>(1);
        }).join();
    // The runtime may start a thread with an env meanwhile, for earlier tests' finalizers.
    CHECK(count_envs() <= before + 1);
}
