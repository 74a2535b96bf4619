"""Finds the prediction files in folders and zips, and the codename that each one carries."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import partial
from pathlib import Path, PurePosixPath

from grader.errors import TooLarge, UnusableFile
from grader.reading import MAX_UPLOAD_BYTES

CODE_SUFFIXES = {".py", ".ipynb", ".r", ".rmd", ".qmd", ".jl", ".m", ".md", ".pdf", ".html"}


@dataclass(frozen=True)
class FoundFile:
    path: PurePosixPath
    size: int
    modified: datetime
    load: Callable[[], bytes]

    @property
    def codename(self) -> str | None:
        """`otter` for pred_otter.npy, and None for a file that is named some other way."""
        match = re.fullmatch(r"pred_(.+)", self.path.stem, flags=re.IGNORECASE)
        return match[1] if match else None

    @property
    def team_name(self) -> str:
        return self.codename or self.path.stem

    @property
    def is_code(self) -> bool:
        return self.path.suffix.lower() in CODE_SUFFIXES

    def read(self) -> bytes:
        if self.size > MAX_UPLOAD_BYTES:
            raise TooLarge(f"The file is over the limit of {MAX_UPLOAD_BYTES >> 20} MB.")
        try:
            return self.load()
        except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise UnusableFile(f"The file cannot be opened: {error}") from error


@dataclass(frozen=True)
class RefusedFile:
    file: str
    reason: str


@contextmanager
def found_files(
    paths: Iterable[Path], leaving_out: Path | None = None
) -> Iterator[list[FoundFile]]:
    """The files in the given files, folders and zips, in path order, without code or litter."""
    with ExitStack() as open_zips:
        files: list[FoundFile] = []
        for path in paths:
            if path.is_dir():
                files += _in_folder(path, leaving_out)
            elif path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
                files += _in_zip(path, open_zips.enter_context(zipfile.ZipFile(path)))
            else:
                files.append(_on_disk(path))
        if not (candidates := [file for file in files if not file.is_code]):
            raise UnusableFile("There are no prediction files there.")
        yield candidates


def _in_folder(folder: Path, leaving_out: Path | None) -> Iterator[FoundFile]:
    for path in sorted(folder.rglob("*"), key=_path_order):
        is_left_out = leaving_out and path.name == leaving_out.name and path.samefile(leaving_out)
        if path.is_file() and not is_left_out and not _is_litter(path.relative_to(folder).parts):
            yield _on_disk(path)


def _on_disk(path: Path) -> FoundFile:
    status = path.stat()
    modified = datetime.fromtimestamp(status.st_mtime, timezone.utc)
    return FoundFile(PurePosixPath(path.as_posix()), status.st_size, modified, path.read_bytes)


def _in_zip(path: Path, archive: zipfile.ZipFile) -> Iterator[FoundFile]:
    for member in sorted(archive.infolist(), key=lambda each: _path_order(each.filename)):
        inner = PurePosixPath(member.filename)
        if not member.is_dir() and not _is_litter(inner.parts):
            # A zip keeps local times with no zone.
            modified = datetime(*member.date_time).astimezone(timezone.utc)
            load = partial(archive.read, member)
            yield FoundFile(path.as_posix() / inner, member.file_size, modified, load)


def _is_litter(parts: Iterable[str]) -> bool:
    return any(part.startswith((".", "__MACOSX", "__pycache__", "Thumbs.db")) for part in parts)


def _path_order(path: Path | str) -> str:
    """Sorts week2 before week10, as a file browser does."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))
