"""Hands the messages of ``hilog/log.h`` to `logging`."""

import logging

_LOG_DEBUG = 3
_LEVELS = (logging.DEBUG, logging.INFO, logging.WARNING, logging.ERROR, logging.CRITICAL)


def emit(level: int, domain: int, tag: bytes, message: bytes) -> None:
    name, text = tag.decode(errors="replace"), message.decode(errors="replace")
    logger = logging.getLogger(f"hilog.{name}" if name else "hilog")
    logger.log(_LEVELS[level - _LOG_DEBUG], text, extra={"domain": domain})
