"""A .db3 file, with the write-ahead log of a killed recorder, or cut short. Nothing is written."""

import os
from collections import Counter, deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import apsw

from group_perception.errors import InputError
from group_perception.recordings.bags.storage import NO_DEFINITION, Row, Topic, definition_of

_DAMAGE = apsw.CorruptError, UnicodeDecodeError


class SqliteFile:
    def __init__(self, path: Path) -> None:
        self._database = _connect(path)
        self._counts: Counter[int] = Counter()
        self.start = self.end = self._last_id = 0
        try:
            self._count(path)
            self.cut_short = False
        except _DAMAGE:
            self._count_whole_rows()
            self.cut_short = True
        definitions = {}
        with suppress(apsw.SQLError, apsw.CorruptError):  # Humble has no such table.
            query = "topic_type, encoding, encoded_message_definition FROM message_definitions"
            definitions = {kind: definition_of(*rest) for kind, *rest in self._select(query)}
        self.channels = {
            key: Topic(name, kind, definitions.get(kind, NO_DEFINITION), form, self._counts[key])
            for key, name, kind, form in self._select(
                "id, name, type, serialization_format FROM topics"
            )
        }

    def rows(self, channels: Collection[int], start: int, stop: int) -> Iterator[Row]:
        source = "topic_id, timestamp, data FROM messages"
        wanted = f"topic_id IN ({','.join(map(str, channels))}) AND timestamp BETWEEN ? AND ?"
        if self.cut_short:  # The index of times is damaged too; ids count up as messages arrive.
            query = f"{source} NOT INDEXED WHERE {wanted} AND id <= ? ORDER BY id"
            return self._select(query, start, stop - 1, self._last_id)
        return self._select(f"{source} WHERE {wanted} ORDER BY timestamp", start, stop - 1)

    def close(self) -> None:
        self._database.close()

    def _count(self, path: Path) -> None:
        if not all(self._database.table_exists("main", name) for name in ("topics", "messages")):
            raise InputError(f"{path.name} is an SQLite database, but not a bag")
        self._counts.update(dict(self._select("topic_id, count(*) FROM messages GROUP BY 1")))
        query = "count(*), min(timestamp), max(timestamp) FROM messages"
        ((indexed, self.start, self.end),) = self._select(query)
        is_spoilt = indexed != self._counts.total() or None in self._counts  # A row of zeros.
        if is_spoilt or _lacks_its_end(path, self._database.pragma("page_size")):
            raise apsw.CorruptError

    def _count_whole_rows(self) -> None:
        """Those before the damage, less those of the last page of rows, whose ends may be lost.

        A message that does not fit there leaves its start, a ninth of the page or more. The rest
        is in a chain of later pages, and SQLite notices damage in any of those but the last.
        """
        self._database.pragma("writable_schema", True)  # Accepts a file shorter than it says.
        self._counts.clear()
        self.start, self.end = 2**63, 0
        doubtful: deque[tuple[int, int, int, int]] = deque()
        size, page_size = 0, self._database.pragma("page_size")
        with suppress(*_DAMAGE, apsw.IOError):  # The last is for a short read.
            for key, channel, received, data in self._select(
                "id, topic_id, timestamp, data FROM messages ORDER BY id"
            ):
                if not (isinstance(received, int) and isinstance(data, bytes)):
                    break
                is_unchecked = 0.9 * page_size < len(data) <= 2 * page_size
                size += page_size // 9 if is_unchecked else len(data)
                doubtful.append((key, channel, received, size))
                while size - doubtful[0][-1] > page_size:
                    self._last_id, channel, received, _ = doubtful.popleft()
                    self._counts[channel] += 1
                    self.start, self.end = min(self.start, received), max(self.end, received)

    def _select(self, query: str, *values: int) -> Iterator[Any]:
        return self._database.execute(f"SELECT {query}", values)


def _lacks_its_end(path: Path, page_size: int) -> bool:
    """A last page of zeros may be a blank image's, so it counts only in an unclosed bag."""
    with path.open("rb") as file:
        if (size := file.seek(0, os.SEEK_END)) % page_size:
            return True
        file.seek(size - page_size)
        return not (any(file.read()) or path.with_name("metadata.yaml").exists())


def _connect(path: Path) -> apsw.Connection:
    path = path.resolve()  # SQLite looks for the log beside a link's target.
    log = path.with_name(f"{path.name}-wal")
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    if not (log.exists() and log.stat().st_size):
        return apsw.Connection(f"{path.as_uri()}?immutable=1", flags)
    # `immutable` would ignore the log. In exclusive mode, SQLite indexes it in memory rather than
    # in a -shm file, and without locks that mode needs no right to write.
    database = apsw.Connection(path.as_uri(), flags, vfs="unix-none")
    database.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
    database.pragma("locking_mode", "exclusive")
    return database
