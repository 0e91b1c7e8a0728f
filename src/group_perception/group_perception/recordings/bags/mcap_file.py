"""Any MCAP file: unclosed, unindexed, unchunked, out of order or with unknown definitions."""

import heapq
import os
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from operator import itemgetter
from pathlib import Path

from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, McapRecord, Message, Schema
from mcap.stream_reader import MAGIC_SIZE, breakup_chunk

from group_perception.recordings.bags.storage import NO_DEFINITION, Row, Topic, definition_of

_PREFIX = struct.Struct("<BQ")
"""A record's opcode and length."""
_CHUNK_HEADER = struct.Struct("<24xII8x")
"""Of an uncompressed chunk. The fields are the CRC and the length of the compression's name."""
_MAX_RECORD_BYTES = 1 << 32
_BLOCK_BYTES = 1 << 20


@dataclass
class _Block:
    """A chunk, or a run of records outside chunks. It is read and sorted at once."""

    offset: int
    size: int
    is_chunk: bool
    start: int = 2**64
    end: int = 0
    channels: set[int] = field(default_factory=set)


class McapFile:
    def __init__(self, path: Path) -> None:
        self._file = path.open("rb")
        self._schemas: dict[int, Schema] = {}
        self._channels: dict[int, Channel] = {}
        self._counts: Counter[int] = Counter()
        self._blocks: list[_Block] = []
        self.cut_short = not (self._read_summary() or self._scan())
        self.channels = {key: self._topic(each) for key, each in self._channels.items()}
        filled = [block for block in self._blocks if block.channels]
        self.start = min((block.start for block in filled), default=0)
        self.end = max((block.end for block in filled), default=0)

    def rows(self, channels: Collection[int], start: int, stop: int) -> Iterator[Row]:
        def block_rows(block: _Block) -> Iterator[Row]:
            yield -1, block.start, b""  # The merge asks for no more until this time has come.
            rows = [
                (each.channel_id, each.log_time, each.data)
                for each in self._records(block.offset, block.size, block.is_chunk)
                if isinstance(each, Message)
                and each.channel_id in channels
                and start <= each.log_time < stop
            ]
            yield from sorted(rows, key=itemgetter(1))

        runs = (
            block_rows(block)
            for block in self._blocks
            if start <= block.end and block.start < stop and not block.channels.isdisjoint(channels)
        )
        return (row for row in heapq.merge(*runs, key=itemgetter(1)) if row[0] >= 0)

    def close(self) -> None:
        self._file.close()

    def _read_summary(self) -> bool:
        """Whether the file's own summary says where all its messages are."""
        summary = None
        with suppress(Exception):  # An unclosed file ends in anything.
            summary = SeekingReader(self._file).get_summary()
        if not (summary and summary.statistics and summary.chunk_indexes and summary.schemas):
            return False
        counts = summary.statistics.channel_message_counts
        if not counts or counts.keys() - summary.channels.keys():
            return False
        self._schemas, self._channels = summary.schemas, summary.channels
        self._counts.update(counts)
        for each in summary.chunk_indexes:
            place = each.chunk_start_offset, each.chunk_length
            times = each.message_start_time, each.message_end_time
            channels = set(each.message_index_offsets or counts)
            self._blocks.append(_Block(*place, True, *times, channels))
        return True

    def _scan(self) -> bool:
        """Index the records up to the first that may not be whole. True if they all are.

        A power failure leaves zeros or old data in place of the last bytes. So a record counts
        only if another starts after it, or if it has a CRC.
        """
        offset, length = MAGIC_SIZE, self._file.seek(0, os.SEEK_END)
        while prefix := self._prefix(offset):
            opcode, size = prefix
            if opcode in (Opcode.DATA_END, Opcode.FOOTER):
                return True
            if not self._prefix(offset + size):
                header = self._read(offset + _PREFIX.size, _CHUNK_HEADER.size)
                if opcode != Opcode.CHUNK or len(header) < _CHUNK_HEADER.size:
                    break
                has_crc, is_compressed = _CHUNK_HEADER.unpack(header)
                if not is_compressed:  # Its first records are usable.
                    offset += _PREFIX.size + _CHUNK_HEADER.size
                    continue
                if not has_crc:
                    break
            if opcode in (Opcode.CHUNK, Opcode.MESSAGE, Opcode.CHANNEL, Opcode.SCHEMA):
                is_chunk = opcode == Opcode.CHUNK
                try:
                    records = self._records(offset, min(size, length - offset), is_chunk)
                except OSError:
                    raise
                except Exception:  # The errors of mcap, zstandard, lz4 and struct.
                    break
                self._index(records, self._block_for(offset, size, is_chunk))
            offset += size
        return False

    def _prefix(self, offset: int) -> tuple[int, int] | None:
        """The opcode and whole size of the record at `offset`, if one can start so."""
        if len(data := self._read(offset, _PREFIX.size)) < _PREFIX.size:
            return None
        opcode, size = _PREFIX.unpack(data)
        return (opcode, _PREFIX.size + size) if opcode and size < _MAX_RECORD_BYTES else None

    def _block_for(self, offset: int, size: int, is_chunk: bool) -> _Block:
        if self._blocks and not is_chunk:
            last = self._blocks[-1]
            if not last.is_chunk and last.offset + last.size == offset and last.size < _BLOCK_BYTES:
                last.size += size
                return last
        self._blocks.append(_Block(offset, size, is_chunk))
        return self._blocks[-1]

    def _index(self, records: list[McapRecord], block: _Block) -> None:
        for record in records:
            if isinstance(record, Message):
                self._counts[record.channel_id] += 1
                block.channels.add(record.channel_id)
                block.start = min(block.start, record.log_time)
                block.end = max(block.end, record.log_time)
            elif isinstance(record, Channel):
                self._channels[record.id] = record
            elif isinstance(record, Schema):
                self._schemas[record.id] = record

    def _records(self, offset: int, size: int, is_chunk: bool) -> list[McapRecord]:
        if is_chunk:
            data = self._read(offset + _PREFIX.size, size - _PREFIX.size)
            return breakup_chunk(Chunk.read(ReadDataStream(BytesIO(data))), validate_crc=True)
        return breakup_chunk(Chunk("", self._read(offset, size), 0, 0, 0, size))

    def _read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)

    def _topic(self, channel: Channel) -> Topic:
        kind, definition = "no type", NO_DEFINITION
        if schema := self._schemas.get(channel.schema_id):
            kind = schema.name if schema.name.count("/") > 1 else schema.name.replace("/", "/msg/")
            definition = definition_of(schema.encoding, schema.data.decode(errors="replace"))
        count = self._counts[channel.id]
        return Topic(channel.topic, kind, definition, channel.message_encoding, count)
