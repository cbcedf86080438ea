"""One line for each event, on standard error: JSON, or plain text on a terminal."""

import json
import logging
import sys
from datetime import UTC, datetime
from typing import Any

_NOT_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    names = [name for name in vars(record) if name not in _NOT_FIELDS and name[0] != "_"]
    return {name: getattr(record, name) for name in names}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **_fields(record),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


class TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        fields = "".join(f" {name}={value!r}" for name, value in _fields(record).items())
        return f"{self.formatTime(record, '%X')} {record.levelname:<7} {record.message}{fields}"


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(TextFormatter() if sys.stderr.isatty() else JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for package in ("skerry_service", "skerry_engine"):
        logging.getLogger(package).setLevel(level.upper())
