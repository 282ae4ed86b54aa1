"""Files, wherever they come from, as bytes and text."""

import gzip
import io
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from bs4.dammit import UnicodeDammit

from persgp_core.errors import InputError
from persgp_core.reading import limits

_CHUNK = 16 * 1024**2


@dataclass(frozen=True)
class File:
    name: str
    data: bytes
    sheet: str | None = None  # of a workbook
    path: str = ""  # as it was given, if it was not uploaded

    @cached_property
    def digest(self) -> str:
        return f"{self.name} {self.sheet} {sha256(self.data).hexdigest()}"

    @property
    def stem(self) -> str:
        return Path(self.name.removesuffix(".gz")).stem

    def text(self) -> str:
        text = UnicodeDammit(self.data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
        if text is None or "\0" in text[:4096]:
            raise InputError(f"{self.name} is not a text file. Save it as CSV (UTF-8) and try again.")
        return text


Source = str | Path | File


def stored_file(source: Source) -> File:
    if isinstance(source, File):
        return source
    path = Path(source)
    try:
        size = path.stat().st_size
        limits.check_bytes(path.name, size, size)
        return File(path.name, path.read_bytes(), path=str(source))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def open_file(source: Source) -> File:
    """The file's contents, unpacked if it is gzipped."""
    file = stored_file(source)
    if file.data.startswith(b"\x1f\x8b"):
        file = replace(file, data=_gunzip(file))
    if not file.data or file.data.isspace():
        raise InputError(f"{file.name} is empty. Choose the file that holds the data.")
    return file


def _gunzip(file: File) -> bytes:
    packed, unpacked, cells = io.BytesIO(file.data), io.BytesIO(), 0
    try:
        with gzip.GzipFile(fileobj=packed) as stream:
            while chunk := stream.read(_CHUNK):
                unpacked.write(chunk)
                limits.check_bytes(file.name, unpacked.tell(), packed.tell())
                if len(file.data) * limits.MOST_EXPANSION > limits.MOST_VALUES:
                    cells += max(map(chunk.count, b",;\t"))
                    limits.check_values(file.name, cells)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{file.name} is a damaged or incomplete gzip file. Fetch it again.") from error
    return unpacked.getvalue()


def origin_of(source: Source) -> str:
    """How a command line would name the file."""
    return source.path or source.name if isinstance(source, File) else str(source)
