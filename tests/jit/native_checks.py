"""Compares a native function with CPython."""

from napi_py import _native


def outcome(function, *args):
    """The result by its repr, so that types and -0.0 count; or else the class of the error."""
    try:
        return ascii(function(*args))
    except Exception as error:
        return type(error)


def check(name, function, *args, must=False):
    """The native gives what `function` does, or declines. With `must`, only where that raises."""
    result = _native.jit_try(name, *args)
    if result is not NotImplemented:
        assert ascii(result) == outcome(function, *args), (name, args)
    elif must:
        assert not isinstance(outcome(function, *args), str), ("declined", name, args)
    return result is not NotImplemented
