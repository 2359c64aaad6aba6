"""C++ headers against the map and the library. The compiler and the linker are the oracles."""

import subprocess
import sys
from pathlib import Path

import pytest

from napi_py.lint import InputError
from napi_py.lint._cxx_names import take_apart

API = '#define API __attribute__((visibility("default")))\n'
NOTHING = "{ local: *; };"

HEADER = """
namespace n { inline namespace v1 {
struct [[gnu::abi_tag("tag")]] Tagged { virtual void f(); };
struct Base { Base(); virtual ~Base(); virtual int pure() = 0; };
struct Side { virtual void side(); int x; };
class Shape : public Base, public Side {
 public:
  Shape(); Shape(int); Shape(double) = delete; ~Shape();
  int pure() override; void side() override;
  int area(int); int area(long) const; operator bool() const; Shape &operator<<(int);
  int quick() { static int calls; return ++calls + used() + used_static; }
  template <class T> void later(T t) { overloaded(t); }
  void defined_below();
  static int count; static const int limit = 3; static constexpr int fixed = 4;
  friend bool operator==(const Shape &, const Shape &);
  friend void accomplice();
 protected:
  void for_children();
 private:
  int used(); void unused(); void overloaded(char); virtual void hook();
  static int used_static, unused_static;
  struct Secret { void f(); };
};
inline void Shape::defined_below() {}
class Counted { ~Counted(); public: Counted(); void drop() { delete this; } };
struct Virtual : virtual Side { Virtual(); void side() override; };
struct Keyless { virtual void f() {} };
template <class T> struct Box { void put(T); void peek() {} virtual ~Box(); static int made; };
extern template struct Box<int>;
template <> struct Box<char> { void special(); };
template <class T> T twice(T);
extern template int twice<int>(int);
template <class T> inline T thrice(T x) { return x; }
extern template int thrice<int>(int);
template <> long twice(long);
extern int level; const int constant = 1; static void mine() {}
extern "C" int plain(void);
} }
struct Top { virtual void f(); };
"""
SOURCE = """
#include "api.h"
namespace n { inline namespace v1 {
void Tagged::f() {} Base::Base() {} Base::~Base() {} void Side::side() {}
Shape::Shape() { quick(); later('a'); } Shape::Shape(int) {} Shape::~Shape() {}
int Shape::pure() { return 0; } void Shape::side() {} int Shape::area(int) { return 0; }
int Shape::area(long) const { return 0; } Shape::operator bool() const { return true; }
Shape &Shape::operator<<(int) { return *this; } void Shape::for_children() {}
int Shape::used() { return 0; } void Shape::unused() {} void Shape::overloaded(char) {}
void Shape::hook() {} void Shape::Secret::f() { Keyless k, copy(k); Box<bool> b; b.peek(); }
int Shape::count, Shape::used_static, Shape::unused_static, level;
bool operator==(const Shape &, const Shape &) { return true; } void accomplice() {}
Counted::Counted() {} Counted::~Counted() {} Virtual::Virtual() {} void Virtual::side() {}
template <class T> void Box<T>::put(T) {} template <class T> Box<T>::~Box() {}
template <class T> int Box<T>::made; template struct Box<int>; void Box<char>::special() {}
template <class T> T twice(T x) { return x; } template int twice<int>(int);
template int thrice<int>(int); template <> long twice(long x) { return x; }
int plain() { return 0; }
} }
void Top::f() {}
"""
USER = """
#include "api.h"
struct Child : n::Shape { Child() { for_children(); } };
struct Grandchild : n::Virtual {};
int main() {
  Child child; Grandchild grandchild; n::Shape shape(1); n::Box<int> box; n::Tagged t; Top top;
  shape.later('a'); box.put(1); (new n::Counted)->drop(); n::Box<char>().special();
  n::thrice(1);
  return shape.quick() + (shape == child) + n::twice(1) + n::twice(1L) + box.made + n::plain();
}
"""


def cxx_map(*entries):
    lines = "".join(f"      {entry};\n" for entry in entries)
    return f'{{\n  global:\n    extern "C++" {{\n{lines}    }};\n  local: *;\n}};\n'


def subjects(report, code=None):
    return {f.message.split("'")[1] for f in report.errors if code in (None, f.code)}


def test_what_programs_can_need_is_required_and_nothing_else(project):
    report = project.header(HEADER).map(NOTHING).check()
    assert {finding.code for finding in report.findings} == {"not-listed"}
    dynamic = ["Tagged[abi:tag]", "Base", "Side", "Shape", "Virtual", "Box<int>", "Top"]
    assert {text.replace("n::v1::", "") for text in subjects(report)} == {
        *(f"{table} for {name}" for name in dynamic for table in ("vtable", "typeinfo")),
        *("Tagged[abi:tag]::f()", "Base::Base()", "Base::~Base()", "Side::side()", "Top::f()"),
        *("Shape::Shape()", "Shape::Shape(int)", "Shape::~Shape()", "Shape::pure()"),
        *("Shape::side()", "non-virtual thunk to Shape::side()", "Shape::for_children()"),
        *("Shape::area(int)", "Shape::area(long) const", "Shape::operator bool() const"),
        *("Shape::operator<<(int)", "Shape::count", "operator==(Shape const&, Shape const&)"),
        *("Shape::used()", "Shape::used_static", "Shape::overloaded(char)", "Shape::hook()"),
        *("Counted::Counted()", "Counted::~Counted()", "Virtual::Virtual()", "Virtual::side()"),
        *("virtual thunk to Virtual::side()", "Box<int>::put(int)", "Box<int>::~Box()"),
        *("Box<int>::made", "Box<char>::special()", "int twice<int>(int)"),
        *("long twice<long>(long)", "int thrice<int>(int)", "level", "plain"),
    }


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_all_that_the_compiler_makes_of_the_headers_is_declared(project, level):
    report = project.header(HEADER).build(SOURCE, level, language="c++").check()
    assert report.findings == ()
    assert report.complete


@pytest.mark.parametrize("first", ['"Top::f()"', "Top::f*", "Top::*", None])
def test_a_program_links_against_the_fixed_map(project, first):
    project.header(HEADER).map(cxx_map(first) if first else "{ global: _ZN3Top1fEv; local: *; };")
    assert project.fix().ok
    assert ("extern" in project.text) == bool(first)
    assert project.build(SOURCE, language="c++").errors() == []
    subprocess.run(["c++", "-xc++", "-", "-xnone", "./lib.so"], input=USER.encode(), check=True)


def test_rarer_symbols_that_the_headers_imply(project):
    project.header("""
        namespace n {
        struct Base { Base(int); }; struct Heir : Base { using Base::Base; };
        class Outer { struct Impl; public: void é(); };
        template <class T> void (*handler(T))() { return nullptr; }
        template <class T> struct Pair { friend bool operator==(Pair, Pair) { return true; } };
        template <class T> struct Late { Late(); ~Late(); static int n; struct In; };
        template <class T> Late<T>::Late() {} template <class T> Late<T>::~Late() {}
        template <class T> int Late<T>::n; template <class T> struct Late<T>::In { void f(); };
        template <class T> T zero = T();
        inline int count() { static int made = (Heir(1), 0); return [] { return made; }(); }
        }""")
    source = """#include "api.h"
        namespace n {
        Base::Base(int) {} struct Outer::Impl { void go(); }; void Outer::Impl::go() {}
        void Outer::é() { handler(1); zero<int> = count() + (Pair<int>() == Pair<int>()); }
        }"""
    project.map(cxx_map("*n::*")).build(source, language="c++")
    assert project.check().findings == ()
    assert subjects(project.map(NOTHING).check(library=None)) == {
        "n::Base::Base(int)",
        "n::Outer::é()",
    }


def test_stale_overloads_and_private_classes_are_reported(project):
    project.header("namespace n { struct A { void f(int); A(int); }; }")
    source = "namespace n { struct A { void f(long); A(int); A(long); }; struct B { void g(); };"
    source += "void A::f(long) {} A::A(int) {} A::A(long) {} void B::g() {} }"
    report = project.build(source, language="c++").check()
    assert subjects(report, "not-declared") == {"n::A::f(long)", "n::A::A(long)", "n::B::g()"}
    assert subjects(report, "not-exported") == {"n::A::f(int)"}
    assert len(report.findings) == 4


def test_entries_are_held_against_the_headers_without_a_library(project):
    project.header("namespace n { struct Door { void open(int); }; template <class> struct T; }")
    templates = ['"n::T<int>::f()"', "n::T?*"]
    project.map(cxx_map('"n::Door::open(long)"', "n::Dor::*", "n::Door::shut*", *templates))
    assert [(f.code, f.symbol, f.suggestion) for f in project.check().findings] == [
        ("not-listed", "_ZN1n4Door4openEi", None),
        ("not-declared", "n::Door::open(long)", "n::Door::open(int)"),
        ("dead-glob", "n::Dor::*", "n::Door::*"),
        ("dead-glob", "n::Door::shut*", None),
        ("not-checked", "n::T<int>::f()", None),
        ("not-checked", "n::T?*", None),
    ]


def test_class_glob_misses_the_tables(project):
    project.header("class A { public: virtual void f(); };").map(cxx_map("A::*"))
    tables = [("incomplete-class", "typeinfo for A"), ("incomplete-class", "vtable for A")]
    assert project.errors() == tables
    assert project.errors(cflags=["-fno-rtti"]) == tables[1:]
    assert project.build('#include "api.h"\nvoid A::f() {}', language="c++").errors() == tables
    assert project.fix().ok
    assert project.text == cxx_map("A::*", "vtable?for?A", "typeinfo?for?A")


def test_visibility_and_export_macros(project):
    project.header(
        API + "class API A { public: void f(); };\nclass B { public: void f(); };\n"
        "#pragma GCC visibility push(hidden)\nvoid internal();\n#pragma GCC visibility pop\n"
    )
    hidden = {"cflags": ["-fvisibility=hidden"]}
    assert project.map(cxx_map("A::*")).errors() == [("not-listed", "_ZN1B1fEv")]
    assert [f.code for f in project.check(**hidden).findings] == ["not-checked"]
    assert project.map(cxx_map("A::*", "B::*", '"internal()"')).errors(**hidden) == [
        ("hidden-symbol", "_ZN1B1fEv"),
        ("hidden-symbol", "internal()"),
    ]
    source = '#include "api.h"\nvoid A::f() {} void B::f() {}'
    project.map(cxx_map("?::*")).build(source, "-fvisibility=hidden", language="c++")
    assert project.errors() == [("hidden-symbol", "_ZN1B1fEv")]


STYLED = "namespace n { struct A { void f(); void g(int); }; struct B { B(); static int v; }; }"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (['"n::A::f()"'], ['"n::A::f()"', '"n::A::g(int)"', '"n::B::B()"', '"n::B::v"']),
        (["n::A::f*"], ["n::A::f*", "n::A::g*", "n::B::B*", '"n::B::v"']),
        (["n::B::*"], ["n::B::*", "n::A::*"]),
        (['"n::A::gone()"'], ['"n::A::f()"', '"n::A::g(int)"', '"n::B::B()"', '"n::B::v"']),
    ],
    ids=["exact", "members", "classes", "replaced"],
)
def test_fix_writes_in_the_style_of_the_map(project, before, after):
    assert project.header(STYLED).map(cxx_map(*before)).fix().ok
    assert project.text == cxx_map(*after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "V {\n\tglobal:\n\t\tc;\n\tlocal: *;\n};\n",
            'V {\n\tglobal:\n\t\tc;\n\t\textern "C++" {\n\t\t\t"f()";\n\t\t\t"g()";\n\t\t};\n'
            "\tlocal: *;\n};\n",
        ),
        (
            '{ global: c; extern "C++" { "f()" }; local: *; };',
            '{ global: c; extern "C++" { "f()"; "g()"; }; local: *; };',
        ),
    ],
    ids=["new-block", "no-last-semicolon"],
)
def test_fix_finds_a_place(project, before, after):
    assert project.header('extern "C" void c(); void f(), g();').map(before).fix().ok
    assert project.text == after


def test_fix_writes_no_glob_that_would_take_another_name(project):
    project.header("namespace n { void get(); void get_all(); void old(); }")
    project.map('V1 { global: extern "C++" { n::get_*; n::old*; }; local: *; };')
    assert project.fix(node="V2").ok
    assert '"n::get()";' in project.text


def test_fix_writes_no_entry_that_another_new_one_covers(project):
    project.header("class A { public: void f(); struct In { void g(); }; }; class Z { Z(); };")
    assert project.map(cxx_map("Z::*")).fix().ok
    assert project.text == cxx_map("Z::*", "A::*")


def test_fix_suits_both_linkers(project):
    project.header("template <class> struct T;\nvoid f(T<T<int>>);").map(NOTHING)
    assert project.fix().ok
    assert "_Z1f1TIS_IiEE;" in project.text
    assert project.map(cxx_map('"f(T<T<int> >)"', '"f(T<T<int>>)"')).check().findings == ()


def test_fix_keeps_what_the_headers_cannot_judge(project):
    project.header("class A { public: void f();\n#ifdef X\nvoid extra();\n#endif\n};")
    text = cxx_map("A::f*", '"A::extra()"', "inner::Heap::*")
    report = project.map(text).fix()
    assert project.text == text
    assert [f.code for f in report.findings] == ["not-checked", "dead-glob", "not-fixed"]


def test_inline_copies_come_and_go_between_releases(project):
    project.header("namespace n { inline int q() { return 1; } int f(); }")
    source = '#include "api.h"\nint n::f() { return q(); }'
    project.build(source, language="c++", output="old.so").build(source, "-O2", language="c++")
    assert project.errors() == []
    project.build("namespace n { int q() { return 1; } }", language="c++", output="old.so")
    assert project.errors() == [("released-removed", "_ZN1n1qEv")]


LEAK = "namespace std { template <class T> T pass(T x) { return x; } }\n"
LEAK += 'extern "C" int a() { return std::pass(0); }\n'


def test_a_c_interface_has_no_mangled_names(project):
    project.declare("a").build(LEAK, language="c++")
    leak = [("not-declared", "_ZSt4passIiET_S0_")]
    assert project.errors() == leak
    Path("wrapper.hpp").write_text('extern "C" {\n#include "api.h"\n}\ninline void w() { a(); }')
    assert project.errors(headers=["."]) == leak
    Path("wrapper.hpp").write_text("void w();")
    assert project.build(LEAK + "void w() {}", language="c++").errors(headers=["."]) == []


def test_cxx_part_of_a_c_header_is_read_when_there_are_cxx_names(project):
    project.header("#ifdef __cplusplus\nnamespace n { void f(), g(); }\n#endif\nextern int a;")
    assert project.map("{ global: a; local: *; };").errors() == []
    project.map('{ global: a; extern "C++" { "n::f()"; }; local: *; };')
    assert project.errors() == [("not-listed", "_ZN1n1gEv")]


def test_header_that_does_not_look_like_cxx(project):
    project.header("struct A { void f(int &); };").map(cxx_map("A::*"))
    with pytest.raises(InputError, match=r"is it C\+\+"):
        project.check()
    assert project.errors(language="c++") == []
    Path("other.hpp").touch()
    assert project.errors(headers=["."]) == []


def test_the_standard_library_is_the_compilers(project):
    project.header("#include <iosfwd>\n#include <stddef.h>\nvoid f(std::ostream &, size_t);")
    project.build('#include "api.h"\nvoid f(std::ostream &, size_t) {}', language="c++")
    assert project.errors(cflags=["-std=c11", "-std=c++20", "-fno-gnu-unique"]) == []


def test_unreadable_instantiation_is_owned_up_to(project):
    project.header("template <class T> auto f(T) { return 1; }\nextern template auto f(int);\n"
                   "inline int g() { return f(1); }")  # fmt: skip
    report = project.map(NOTHING).check()
    assert [(f.code, f.file) for f in report.findings] == [("not-checked", "api.h")]


def test_error_names_its_place(project):
    with pytest.raises(InputError, match=r"^api.h:2: cannot parse this as C\+\+.*absent"):
        project.header("namespace n {}\nabsent f();").check()


def test_libclang_is_imported_only_for_cxx_and_its_absence_names_the_extra(project):
    project.declare("a").map("{ global: a; local: *; };")
    Path("cxx.hpp").touch()
    code = (
        "import sys; from napi_py._command.main import main\n"
        "assert main(['lint', 'api.map', '--header', 'api.h']) == 0\n"
        "assert 'clang' not in sys.modules; sys.modules['clang'] = None\n"
        "sys.exit(main(['lint', 'api.map', '--header', '.']))"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.returncode == 2
    assert "napi-py[cxx]" in run.stderr


@pytest.mark.parametrize(
    ("text", "plain", "is_instance", "is_local"),
    [
        ("n::A::f[abi:cxx11](int) const", "n::A::f", False, False),
        ("std::vector<int> n::f<int>(void (*)(int))", "n::f", True, False),
        ("decltype (g({parm#1})) n::f<int>(int)", "n::f", True, False),
        ("n::A::operator<(n::A const&)", "n::A::operator", False, False),
        ("n::A& n::operator<< <int>(n::A&, int)", "n::operator", True, False),
        ("void n::A::operator()<int>(int)", "n::A::operator", True, False),
        ("n::A::operator()(int)", "n::A::operator", False, False),
        ("guard variable for n::f()::x", "n::f", False, True),
        ("non-virtual thunk to n::A<int>::~A()", "n::A::~A", True, False),
        ("construction vtable for n::A-in-n::B", "n::A", False, False),
    ],
)
def test_demangled_names_come_apart(text, plain, is_instance, is_local):
    assert take_apart(text)[1:] == (plain, is_instance, is_local)
