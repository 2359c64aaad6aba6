// The manual's snippets for the typed C++ layer, marked as in core.c.
#include <cstdio>
#include <thread>

// [module]
#include <ark/python.hpp>

struct Entity : ark::Class<Entity> {
    ARK_FIELD(id, int64_t);
    ARK_FIELD(x, double);
    ARK_FIELD(vx, double);
    ARK_FIELD(name, std::string);
    double step(double dt) { return x += vx * dt; }
    ARK_METHOD(step, "dt");
};
ARK_PYTHON_MODULE(sim, m) { m.add<Entity>(); }
// [end]

struct Player : ark::Class<Player, Entity> {
    ARK_FIELD_DEFAULT(score, 0, int32_t);
    // [try]
    ark::Result<void> rename(std::string_view suffix) {
        std::string old = ARK_TRY(name.get(std::nothrow));
        return name.set(std::nothrow, old.append(suffix));
    }
    // [end]
    ARK_METHOD(rename, "suffix");
};

// [addon]
ARK_MODULE(m) {
    m.add<Entity>().set("MAX_SPEED", 9.5);
    auto spawn = [](std::string_view name, double vx) { return ark::make<Entity>(0, 0, vx, name); };
    m.def("spawn", spawn, "name", ark::arg("vx") = 1.0, ark::doc("A new entity."));
}
// [end]

// [bound]
struct Order : ark::Class<Order> {
    ARK_PYTHON_CLASS("shop:Order");
    ARK_FIELD(price, double);
};
// [end]

int main() {
    // [references]
    ark::Ref<Entity> boss = ark::make<Player>(7, 0.0, 1.0, "boss");
    if (ark::Ref<Player> player = boss.as<Player>()) player->score += 1;

    auto entities = ark::Array<ark::Ref<Entity>>::make(boss);
    auto by_name = ark::Map<std::string, ark::Ref<Entity>>::make();
    for (const auto &entity : entities) by_name.set(entity->name, entity);
    for (const auto &[name, entity] : by_name) entity->step(0.5);
    // [end]

    // [channel]
    auto jobs = ark::Channel<ark::Ref<Entity>>::make(64);
    std::thread producer([sender = jobs.sender(), boss] { sender.send(boss); });
    ark::Lock lock = ark::Lock::named("world");
    for (const auto &entity : jobs) {
        ark::Guard guard = lock.acquire(std::chrono::seconds(1));
        entity->step(0.5);
    }
    producer.join();
    // [end]

    // [python]
    ark::Python python = ark::Python::start();
    double threat = python.call<double>("ai:threat", boss);
    python.call_method(boss, "rename", " II");
    // [end]

    python.bind<Order>();
    std::printf("%s: threat %g, price %g\n", boss->name.get().c_str(), threat,
                ark::make<Order>(9.5)->price.get());
}
