// Each line that ends in a comment must fail to compile, with those words among its messages.
#include <ark/typed.hpp>

struct Unit : ark::Class<Unit> {
    ARK_FIELD(id, int64_t);
    ARK_FIELD_DEFAULT(alive, true, bool);
    ARK_FIELD_DEFAULT(name, "", std::string);
    void move(double, double) {}
};
struct Tower : ark::Class<Tower> {
    ARK_FIELD(target, ark::Ref<Unit>);
    ARK_FIELD(shots, ark::Array<int>);
};

// clang-format off
struct Misspelt : ark::Class<Misspelt> { ARK_METHOD(mvoe); }; // mvoe
struct Pointer : ark::Class<Pointer> { ARK_FIELD(p, int *); }; // a field cannot have this type
struct Dangling : ark::Class<Dangling> { ARK_FIELD(s, std::string_view); }; // cannot have this type
struct Unnamed : ark::Class<Unnamed> { ARK_PYTHON_CLASS("shop.Order"); }; // module:name
struct Extra : ark::Class<Extra> { int unshared; };
struct Copied : ark::Class<Tower> {};
struct Late : ark::Class<Late> { ARK_FIELD_DEFAULT(a, 1, int); ARK_FIELD(b, int); };
struct Mistyped : ark::Class<Mistyped> { ARK_FIELD_DEFAULT(a, "one", int16_t); };

void mistakes(ark::Ref<Unit> unit, ark::Ref<Tower> tower, const Unit &fixed, ark::Module &m,
              ark::Array<std::string> words, ark::Map<int, bool> flags, ark::Lock lock) {
    unit->nmae = "x"; // nmae
    unit->id = 1.5; // wrong type
    unit->id += 1.5; // wrong type
    for (int shot : tower->shots) (void)shot; // loop over field.get()
    unit->alive = "yes"; // wrong type
    unit->name = nullptr; // wrong type
    tower->target = tower; // wrong type
    tower->target = std::nullopt; // wrong type
    fixed.id = 1; // const
    std::string text = unit->id; // string
    auto alias = unit->id; // deleted
    ark::Ref<Tower> other = unit; // Ref<Tower>
    words[0] = "x"; // =
    words.push_back(3); // wrong type
    flags.set("key", true); // wrong type
    ark::make<Unit>(); // needs a value
    ark::make<Unit>(1, true, "", 4); // more values than fields
    ark::make<Unit>(1.0F); // wrong type
    ark::make<Extra>(); // no data but its ARK_FIELDs
    ark::make<Copied>(); // must extend ark::Class<Self>
    ark::make<Late>(1, 2); // defaults must come last
    ark::make<Mistyped>(); // wrong type
    m.def("f", [](int, int) {}, "only"); // name all of the parameters
    m.def("g", [](std::vector<int>) {}); // a parameter cannot have this type
    m.def("h", [](int &) {}); // by value or by const reference
    m.def("i", [] { return std::vector<int>(); }); // cannot return this type
    m.def("j", [](int, int) {}, ark::arg("a") = 1, "b"); // defaults must come last
    unit->id.set(std::nothrow, 1); // unused-result
    lock.acquire(); // unused-result
}
