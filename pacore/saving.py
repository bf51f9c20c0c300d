"""Saving whole files or nothing, and opening the JSON documents that pacore saved."""

import json
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pacore.errors import InputError

FilePath = str | os.PathLike[str]

MAX_DOCUMENT_BYTES = 1 << 30

_Shape = TypeVar("_Shape")


def write_atomically(path: FilePath, content: str | bytes) -> None:
    """Replace `path` in one step, so that a full disk or Ctrl-C leaves the earlier file whole.

    A stream, such as /dev/stdout or a pipe, is added to and never replaced.
    """
    write_together([(path, content)])


def write_together(files: Sequence[tuple[FilePath, str | bytes]], folder: FilePath | None = None) -> None:
    """Replace all of these files, or leave them all as they were. `folder` is made for them if need be."""
    with ExitStack() as scraps, ExitStack() as undo:
        if folder is not None:
            _make_folder(folder, undo)
        drafts, streams = [], []
        for path, content in files:
            data = content.encode() if isinstance(content, str) else content
            with _writing(path):
                if open_descriptor(path) is not None or is_stream(path):
                    streams.append((path, data))
                else:
                    drafts.append((path, _draft(real_path(path), data, undo)))
        for path, data in streams:
            with _writing(path):
                _add_to_stream(path, data)
        for path, draft in drafts:
            with _writing(path):
                target = real_path(path)
                # A later file may refuse to be replaced, as one that is open in Excel does.
                earlier = _spare(target, scraps) if len(drafts) > 1 and target.exists() else None
                if earlier is not None:
                    shutil.copy2(target, earlier)
                draft.replace(target)
                if len(drafts) > 1:
                    undo.callback(target.unlink if earlier is None else partial(earlier.replace, target))
        undo.pop_all()


def _make_folder(folder: FilePath, undo: ExitStack) -> None:
    with _writing(folder):
        for place in reversed([real_path(folder), *real_path(folder).parents]):
            if not place.is_dir():
                place.mkdir()
                undo.callback(place.rmdir)


def _spare(target: Path, until: ExitStack) -> Path:
    """An unused name beside `target`. Its file is removed when `until` closes."""
    spare = target.parent / f".pacore-{os.urandom(8).hex()}.tmp"
    until.callback(spare.unlink, missing_ok=True)
    return spare


def _draft(target: Path, data: bytes, until: ExitStack) -> Path:
    draft = _spare(target, until)
    with draft.open("xb") as file:
        if target.exists():
            shutil.copymode(target, draft)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    return draft


def _add_to_stream(path: FilePath, data: bytes) -> None:
    if (descriptor := open_descriptor(path)) is None:
        with Path(path).open("ab") as stream:
            stream.write(data)
        return
    for printed in filter(None, (sys.stdout, sys.stderr)):  # what was printed earlier comes first
        printed.flush()
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(data)


def check_writable(path: FilePath) -> None:
    """Refuse a place that cannot be written, before the work starts and not after it."""
    with _writing(path):
        if Path(path).is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
        if (descriptor := open_descriptor(path)) is not None:
            os.write(descriptor, b"")
        elif not is_stream(path):
            tempfile.TemporaryFile(dir=real_path(path).parent).close()


@contextmanager
def _writing(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def real_path(path: FilePath) -> Path:
    """Where the links lead. Unlike `Path.resolve`, it leaves a loop for whoever opens the file to report."""
    return Path(os.path.realpath(path))


def is_stream(path: FilePath) -> bool:
    """Whether `path` is a pipe, a device, or a process's open file under a name such as /dev/fd/3."""
    try:
        is_file = stat.S_ISREG(Path(path).stat().st_mode)
    except FileNotFoundError:
        return False
    return not is_file or _descriptor_named(Path(path)) is not None


def open_descriptor(path: FilePath) -> int | None:
    """This process's open descriptor that `path` stands for: /dev/fd/3, or wherever standard output goes."""
    try:
        target = Path(path).stat()
    except FileNotFoundError:
        return None
    named = _descriptor_named(Path(path))
    if named is None and not stat.S_ISREG(target.st_mode):
        return None
    for descriptor in (1, 2) if named is None else (named, 1, 2):
        with suppress(OSError):  # it is closed
            if os.path.samestat(target, os.fstat(descriptor)):
                return descriptor
    return None


def _descriptor_named(path: Path) -> int | None:
    """The N of a path that exists and whose links lead through /dev/fd/N or /proc/PID/fd/N."""
    while True:
        folder = real_path(path.parent)
        if folder.name == "fd" and folder.parts[1] in ("dev", "proc") and path.name.isdigit():
            return int(path.name)
        if not path.is_symlink():
            return None
        path = folder / path.readlink()


def to_json(document: Mapping[str, Any]) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def save_document(path: FilePath, document: Mapping[str, Any]) -> None:
    write_atomically(path, to_json(document))


def load_document(path: FilePath, kind: str, newest_format: int) -> dict[str, Any]:
    """The JSON object at `path`, whose `kind` and `format` fields say that this release can open it."""
    try:
        if Path(path).stat().st_size > MAX_DOCUMENT_BYTES:
            raise InputError(f"{path} is larger than the limit of 1 GiB for a saved {kind}.")
        document = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a saved {kind}: it is not whole JSON ({error}).") from None
    if not isinstance(document, dict) or type(document.get("format")) is not int or document["format"] < 1:
        raise InputError(f"{path} is not a saved {kind}: it has no format number.")
    if document["format"] > newest_format:
        raise InputError(
            f"{path} has format {document['format']}, and this pacore opens formats up to {newest_format}. "
            "Upgrade pacore."
        )
    if document.get("kind") != kind:
        raise InputError(f"{path} is not a saved {kind}: its kind is {document.get('kind')!r}.")
    return document


def validated(shape: type[_Shape], document: object, source: object) -> _Shape:
    """`document` as the dataclass or TypedDict `shape`, or an error that names the damaged field."""
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(shape).validate_python(document)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise InputError(f"{source} is damaged at {field!r}: {first['msg']}. Save it again.") from None
