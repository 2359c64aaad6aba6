"""A name in an annotation means the same whether it is evaluated at once, lazily or from text."""

import datetime
import sys
import textwrap
import types

import pytest

from napi_py import FieldTypeError, ason

needs_lazy_annotations = pytest.mark.skipif(sys.version_info < (3, 14), reason="Python refuses it")
DAY = datetime.date(2020, 1, 2)
IMPORTS = """
from datetime import date
from typing import Annotated, ClassVar, Literal, Optional
from napi_py import Sendable, field
class Other(Sendable): ...
"""


@pytest.fixture(params=["", "from __future__ import annotations"], ids=["plain", "future"])
def define(request):
    def run(source):
        module = types.ModuleType("made_up")
        exec(request.param + IMPORTS + textwrap.dedent(source), vars(module))
        return module

    return run


@pytest.mark.keeps_objects({"date": 1, "(string)": 2})  # a field's default
@pytest.mark.parametrize(
    "body",
    [
        "when: date\ndef date(self): ...",
        "when: date | None\n@property\ndef date(self): ...",
        "def date(self): ...\nwhen: date",
        "def date(self): ...\nwhen: Optional[date]",
        "when: date\ndate: float = 0.0",
        "when: date\ndate: str | None = None",
        "when: date\ndate: object = Other",
        "when: date\ndate = 5",
        "date: float = field(default=0.0, kw_only=True)\nwhen: date",
        "date: date = field(default=date(2001, 1, 1))",
        "date: date = date(2001, 1, 1)",
        "date: Optional[date] = None",
    ],
)
def test_a_member_does_not_hide_a_type(define, body):
    event = define(f"class Event(Sendable):\n{textwrap.indent(body, '    ')}").Event
    name = event.__match_args__[0]
    assert getattr(event(DAY), name) == DAY
    assert getattr(ason.loads(f'{{"{name}": "{DAY}"}}', type=event), name) == DAY
    with pytest.raises(FieldTypeError, match="takes date"):
        event("junk")


def test_the_body_lends_its_classes_and_constants(define):
    event = define("""
        KIND = "outer"
        class Event(Sendable):
            class date(Sendable): ...
            KIND = "inner"
            when: date
            kind: Literal[KIND]
            nothing: None = None
            type: str | None = None
    """).Event
    parsed = ason.loads('{"when": {}, "kind": "inner"}', type=event)
    assert (type(parsed.when), parsed.kind, parsed.nothing) == (event.date, "inner", None)


@pytest.mark.parametrize(
    ("scope", "annotation"),
    [
        *(("if True:", it) for it in ("Warning", "'Warning'", "Warning | None")),
        ("def scope():", "'Warning'"),
        pytest.param("def scope():", "Warning", marks=needs_lazy_annotations),
    ],
)
def test_a_later_class_hides_a_built_in(define, annotation, scope):
    module = define(f"""
        {scope}
            class Report(Sendable):
                cause: {annotation}
            class Warning(Sendable):
                text: str
            globals().update(locals())
        globals().get("scope", int)()
    """)
    assert ason.loads('{"cause": {"text": "a"}}', type=module.Report).cause.text == "a"
    with pytest.raises(FieldTypeError, match="takes Warning"):
        module.Report(module.Report(module.Warning("")))


def test_a_class_statement_that_was_skipped_hides_nothing(define):
    module = define("""
        if not Sendable:
            class bytes: ...
        class Packet(Sendable):
            data: bytes
    """)
    assert module.Packet(b"a").data == b"a"


def test_a_class_may_be_named_like_a_built_in_and_hold_itself(define):
    cls = define("class Warning(Sendable):\n    cause: Warning | None = None").Warning
    assert type(ason.loads('{"cause": {}}', type=cls).cause) is cls


@pytest.mark.parametrize("first", ["authors", "books"])
@pytest.mark.parametrize(
    "spelling",
    [
        "'{}'",
        pytest.param("{}", marks=needs_lazy_annotations),
    ],
)
def test_modules_may_import_each_other(run_python, tmp_path, first, spelling):
    (tmp_path / "shop").mkdir()
    for module, other in ("authors", "books"), ("books", "authors"):
        (tmp_path / "shop" / f"{module}.py").write_text(
            f"import shop.{other}\nfrom napi_py import Sendable\n"
            f"class {module.title()}(Sendable):\n"
            f"    other: {spelling.format(f'shop.{other}.{other.title()} | None')} = None\n"
            f"EARLY = {module.title()}()\n"
        )
    output = run_python(f"""
        import shop.{first}
        from napi_py import FieldTypeError, ason
        for module, name in (shop.authors, "Authors"), (shop.books, "Books"):
            print(ason.loads('{{"other": {{}}}}', type=getattr(module, name)))
            try:
                module.EARLY.other = module.EARLY
            except FieldTypeError:
                print("refused")
    """)
    assert output.split() == [
        *("Authors(other=Books(other=None))", "refused"),
        *("Books(other=Authors(other=None))", "refused"),
    ]
