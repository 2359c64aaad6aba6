"""A module's classes on several threads, and the errors that wrong arguments get."""

import pytest

import napi_py


def test_a_class_is_the_same_on_every_thread(run_python, bugs_path):
    run_python(f"""
        import napi_py, pytest
        from concurrent.futures import ThreadPoolExecutor

        bugs = napi_py.load({str(bugs_path)!r})

        class Novel(bugs.Book):
            pass

        class Shelf(napi_py.Sendable):
            atlas: bugs.Atlas

        def check(book, atlas):
            assert isinstance(book, bugs.Book) and isinstance(atlas, bugs.Book)
            assert isinstance(atlas, bugs.Atlas) and not isinstance(book, bugs.Atlas)
            assert isinstance(Novel(), bugs.Book) and not isinstance(book, Novel)
            assert not isinstance(Shelf(atlas), bugs.Book) and not isinstance(1, bugs.Book)
            assert issubclass(type(atlas), bugs.Book)
            with pytest.raises(napi_py.FieldTypeError):
                Shelf(book)
            match atlas:
                case bugs.Book():
                    return bugs.Book(), bugs.Atlas()

        with ThreadPoolExecutor(1) as pool:
            theirs = pool.submit(check, bugs.Book(), bugs.Atlas()).result()
        assert check(*theirs)
    """)


def test_another_modules_class_of_the_same_name_is_another(run_python, bugs_path):
    run_python(f"""
        import napi_py, shutil

        path = {str(bugs_path)!r}
        one, other = map(napi_py.load, [path, shutil.copy(path, "copy.so")])
        assert not isinstance(one.Book(), other.Book)
    """)


@pytest.mark.parametrize(
    ("argument", "error"),
    [
        (object(), TypeError),
        ([{"deep": {1.5: 0}}], TypeError),
        (memoryview(bytearray(4))[::2], BufferError),
    ],
)
def test_a_wrong_argument_names_the_function(bugs, argument, error):
    with pytest.raises(error, match=r"^cache\(\) argument 2: "):
        bugs.cache(0, argument)
    with pytest.raises(error, match=r"^cache\(\) argument 1: "):
        napi_py.keep_gil(bugs.cache)(argument)
    with pytest.raises(error, match=r"^Book\(\) argument 1: "):
        bugs.Book(argument)


def test_so_does_the_modules_own_refusal_of_one(bugs):
    book = bugs.Book()
    for function, name in (bugs.checked, "checked"), (book.rate, "rate"):
        with pytest.raises(napi_py.Error) as raised:
            function("five")
        assert (str(raised.value), raised.value.__notes__) == ("Need number", [f"in {name}()"])
    with pytest.raises(TypeError, match=r"^rate\(\) argument 1: "):
        book.rate(object())


def test_so_do_a_keyword_and_an_error_of_the_arguments_own(bugs):
    class Path:
        def __fspath__(self):
            raise KeyError("mine")

    with pytest.raises(TypeError, match=r"cache.* takes no keyword"):
        bugs.cache(a=1)
    with pytest.raises(KeyError) as raised:
        bugs.cache(Path())
    assert (raised.value.args, raised.value.__notes__) == (("mine",), ["in cache() argument 1"])
