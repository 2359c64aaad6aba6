"""Hands the log records and warnings of a sub-interpreter to the interpreter that owns its pool.

The worker waits for each answer. So a record is handled before the task's result is seen, and a
warning that the caller's filters make an error is raised in the task.
"""

from __future__ import annotations

import contextlib
import logging
import pickle
import sys
import types
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from .. import _native
from .._classes.sendable import Sendable
from .._core.origins import MAIN_MODULES
from .._sync.channel import Channel
from .._sync.waiting import new_thread
from .failure import Failure
from .parcel import pack, unpack

_HandlerKey = tuple[str, str, object]


class Relay(Sendable):
    """What a worker and the thread that answers it share."""

    #: Each names a method of `_Listener`, with packed arguments and a channel for the answer.
    requests: Channel[tuple[str, object, Channel[object]]]
    #: Changes whenever a level of the caller's loggers does.
    epoch: int = 0

    def ask(self, question: str, *arguments: object) -> Any:
        reply: Channel[object] = Channel()
        self.requests.send((question, pack(arguments), reply))
        if type(answer := reply.recv()) is Failure:
            raise answer.to_exception()
        return unpack(answer)


def _name_there(name: str) -> str:
    """A worker runs the main script under another name."""
    return "__main__" if name in MAIN_MODULES else name


def _handlers_of(logger: logging.Logger | None) -> Iterator[tuple[_HandlerKey, logging.Handler]]:
    """Each with a key that its twin has too, if an import has made one in another interpreter."""
    while logger is not None:
        for handler in logger.handlers:
            file = getattr(handler, "baseFilename", None)
            yield (_name_there(logger.name), type(handler).__qualname__, file), handler
        logger = logger.parent if logger.propagate else None


class _LevelCache(dict[int, bool]):
    """Takes the place of the root logger's cache, which `logging` clears when any level changes."""

    def __init__(self) -> None:
        self.relays: set[Relay] = set()

    def clear(self) -> None:
        super().clear()
        for relay in self.relays.copy():
            relay.epoch += 1


_level_cache = _LevelCache()


class _Listener:
    """The caller's side."""

    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        #: Which warnings have been shown, for the modules that only the worker has.
        self._registries: dict[str, dict[Any, Any]] = {}

    def serve(self) -> None:
        _level_cache.relays.add(self._relay)
        for question, arguments, reply in self._relay.requests:
            try:
                reply.send(pack(getattr(self, question)(*unpack(arguments))))
            except BaseException as error:
                with reply:  # the worker must wake even if the heap is full
                    reply.send(Failure.of(error))
            del arguments, reply
        _level_cache.relays.discard(self._relay)

    def is_enabled(self, name: str, level: int) -> bool:
        vars(logging.root)["_cache"] = _level_cache
        return logging.getLogger(name).isEnabledFor(level)

    def log(
        self, fields: dict[str, object], failure: Failure | None, has_own_handlers: bool
    ) -> list[_HandlerKey]:
        record = logging.makeLogRecord({name: _opened(item) for name, item in fields.items()})
        if failure is not None:
            error = failure.to_exception()
            record.exc_info = type(error), error, None
        logger = logging.getLogger(record.name)
        keys = [key for key, _ in _handlers_of(logger)]
        if logger.isEnabledFor(record.levelno) and (keys or not has_own_handlers):
            logger.handle(record)
        return keys

    def warn(self, copy: object, stand_in: Warning, file: str, line: int, module: str) -> None:
        warning = opened if isinstance(opened := _opened(copy), Warning) else stand_in
        names = getattr(
            sys.modules.get(module), "__dict__", self._registries.setdefault(module, {})
        )
        registry = names.setdefault("__warningregistry__", {})
        warnings.warn_explicit(warning, type(warning), file, line, module, registry)


def _sealed(value: object) -> object:
    """What cannot be copied, or rebuilt on the other side, goes as its `repr`."""
    if _native.is_plain(value):
        return value
    try:
        return [pack(value), repr(value)]
    except pickle.PicklingError:
        return repr(value)


def _opened(sealed: object) -> object:
    if type(sealed) is not list:
        return sealed
    try:
        return unpack(sealed[0])
    except Exception:
        return sealed[1]


@contextlib.contextmanager
def listening(name: str) -> Iterator[Relay]:
    """In the caller's interpreter: answers one worker, on a thread of that name."""
    relay = Relay(Channel())
    thread = new_thread(name, _Listener(relay).serve)
    thread.start()
    try:
        yield relay
    finally:
        relay.requests.close()
        thread.join()


class _Forwarder:
    """The worker's side."""

    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._is_enabled_here = logging.Logger.isEnabledFor
        #: By logger and level: an epoch, and the caller's answer in it.
        self._answers: dict[tuple[str, int], tuple[int, bool]] = {}

    def is_enabled(self, logger: logging.Logger, level: int) -> bool:
        if self._is_enabled_here(logger, level):
            return True
        key, epoch = (_name_there(logger.name), level), self._relay.epoch
        if self._answers.get(key, (None,))[0] != epoch:
            self._answers[key] = epoch, self._relay.ask("is_enabled", *key)
        return self._answers[key][1]

    def call_handlers(self, logger: logging.Logger, record: logging.LogRecord) -> None:
        own = list(_handlers_of(logger))
        twins: list[_HandlerKey] = []
        try:
            twins = self._relay.ask("log", *_portable(record), bool(own))
        except Exception:  # as for arguments that do not fit the format
            logging.Handler().handleError(record)
        for key, handler in own:
            if key not in twins and record.levelno >= handler.level:
                handler.handle(record)

    def show_warning(
        self, warning: Warning | str, category: type[Warning], file: str, line: int, *_: object
    ) -> None:
        frame: types.FrameType | None = sys._getframe(1)
        while frame is not None and frame.f_code.co_filename != file:
            frame = frame.f_back
        module = str(frame.f_globals.get("__name__")) if frame else file.removesuffix(".py")
        bases = (base for base in category.__mro__ if issubclass(base, Warning))
        stand_in = next(base for base in bases if base.__module__ == "builtins")(str(warning))
        self._relay.ask("warn", _sealed(warning), stand_in, file, line, _name_there(module))


def _portable(record: logging.LogRecord) -> tuple[dict[str, object], Failure | None]:
    fields = vars(record) | {"msg": record.getMessage(), "args": (), "exc_info": None}
    fields["name"] = _name_there(record.name)
    error = record.exc_info[1] if record.exc_info else None
    if record.exc_info and not record.exc_text:
        fields["exc_text"] = logging.Formatter().formatException(record.exc_info)
    failure = None if error is None else Failure.of(error)
    return {name: _sealed(item) for name, item in fields.items()}, failure


@contextlib.contextmanager
def _replaced(owner: object, name: str, value: Callable[..., object]) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


@contextlib.contextmanager
def forwarding(relay: Relay) -> Iterator[None]:
    """In a worker's interpreter: the caller's levels, handlers and filters apply in the block."""
    forwarder, filters = _Forwarder(relay), list(warnings.filters)
    warnings.simplefilter("always")
    try:
        with (
            _replaced(
                logging.Logger, "isEnabledFor", lambda it, level: forwarder.is_enabled(it, level)
            ),
            _replaced(
                logging.Logger,
                "callHandlers",
                lambda it, record: forwarder.call_handlers(it, record),
            ),
            _replaced(warnings, "showwarning", forwarder.show_warning),
        ):
            yield
    finally:
        warnings.filters = filters
