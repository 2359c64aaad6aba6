// A module that uses all of the typed layer, for the tests in this folder.
#include <ark/python.hpp>

namespace zoo {

enum class Diet : uint8_t { plants, meat };
struct Pen;

struct Keeper : ark::Class<Keeper> {
    ARK_PYTHON_CLASS("staff:Keeper");
    ARK_FIELD(wage, double);
    ARK_FIELD(name, std::string);
};

struct Animal : ark::Class<Animal> {
    ARK_FIELD(id, int64_t);
    ARK_FIELD(name, std::string);
    ARK_FIELD_DEFAULT(weight, 1.5, double);
    ARK_FIELD_DEFAULT(diet, Diet::meat, Diet);
    ARK_FIELD_DEFAULT(pen, std::nullopt, std::optional<ark::Ref<Pen>>);

    double feed(double kilos, int32_t times) { return weight += kilos * times; }
    ARK_METHOD(feed, "kilos", ark::arg("times") = 1, ark::doc("Gives the new weight."));
    bool eats_meat() const { return diet == Diet::meat; }
    ARK_METHOD(eats_meat);
    static ark::Ref<Animal> stray(std::string_view called) { return ark::make<Animal>(0, called); }
    ARK_METHOD(stray, "called");
};

struct Bird : ark::Class<Bird, Animal> {
    ARK_FIELD_DEFAULT(flies, true, bool);
};

struct Pen : ark::Class<Pen> {
    ARK_FIELD(animals, ark::Array<ark::Ref<Animal>>);
    ARK_FIELD_DEFAULT(keeper, std::nullopt, std::optional<ark::Ref<Keeper>>);

    Pen &admit(Animal &animal) {
        animals->push_back(animal);
        animal.pen = *this;
        return *this;
    }
    ARK_METHOD(admit, "animal");
    double load() const {
        double sum = 0;
        for (const auto &animal : animals.get()) sum += animal->weight;
        return sum;
    }
    ARK_METHOD(load, ark::release_gil);
};

void fail(const std::string &how) {
    if (how == "range") throw std::out_of_range("too far");
    if (how == "memory") throw std::bad_alloc();
    if (how == "closed") throw ark::Error("shut", ark_cause_closed);
    if (how == "other") throw 7;
    throw std::runtime_error(how);
}

} // namespace zoo

ARK_PYTHON_MODULE(zoo, m) {
    using namespace zoo;
    m.add<Animal>().add<Bird>().add<Pen>().set("LIMIT", 12).def("fail", fail, "how");
    m.def("same_id", [](uint64_t id) { return id; });
    m.def("same_text", [](std::optional<std::string> text) { return text; }, "from");
    m.def("same", [](ark::Value value) { return value; }, ark::arg("value") = "nothing");
    m.def("nobody", [] { return ark::Ref<Animal>(); });
    m.def("promote", [](Keeper &keeper) { return keeper.wage *= 2; }, "keeper");
    m.def("hire", [](const std::string &name) { return ark::make<Keeper>(9, name); }, "name");
    m.def("bind_keeper", [] { return ark::Python::current().bind<Keeper>(std::nothrow); });
    m.def("apply", [](ark::Function<int(int)> f, int n) { return f(n); }, "f", "n");
    m.def("call", [](std::string name) { return ark::Python::current().call<int>(name.c_str()); });
    m.def("has_gil", [] { return PyGILState_Check() != 0; }, ark::release_gil);
    m.def("find_python", [] { ark::Python::current(); }, ark::release_gil);
    m.def("hold", [](ark::Lock lock, ark::Array<std::string> turns, int ms) {
        ark::Guard guard = lock.acquire(std::chrono::milliseconds(ms));
        turns.push_back("C++");
    });
    m.def("count", [](ark::Map<std::string, int> tally) { return tally.size(); }, "tally");
    m.def(
        "echo",
        [](ark::Channel<int> in, ark::Channel<int> out) {
            ark::Sender<int> sender = out.sender();
            sender.send(0);
            for (int item : in) sender.send(2 * item);
        },
        "source", "sink");
}

ARK_MODULE(m) {
    m.add<zoo::Animal>().def(
        "weigh", [](const zoo::Animal &animal) { return animal.weight.get(); }, "animal");
}
