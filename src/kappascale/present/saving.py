"""Output files, which appear whole or not at all and never replace an input."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from kappascale.errors import RatingsError

Pathname = str | os.PathLike[str]


def check_destination(path: Pathname, inputs: Iterable[Pathname] = ()) -> None:
    """Refuse a path that cannot take an output file. Call it before any slow work."""
    path = Path(path)
    try:
        if not path.parent.is_dir():
            raise RatingsError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.exists() and not path.is_file():
            raise RatingsError(f"Cannot write {path}: it is a folder or a device. Name a file.")
        if path.exists() and any(Path(name).exists() and path.samefile(name) for name in inputs):
            raise RatingsError(f"Will not write over the input {path}. Choose another name.")
    except OSError as error:
        raise _unwritable(path, error) from None


def save(path: Pathname, content: str | bytes, inputs: Iterable[Pathname] = ()) -> None:
    """Write `content` (text as UTF-8) beside `path`, then move it into place in one step."""
    check_destination(path, inputs)
    target = Path(path).resolve()
    draft = target.with_name(f".kappascale-{os.urandom(8).hex()}.part")
    try:
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: Pathname, error: OSError) -> RatingsError:
    return RatingsError(f"Cannot write {path}: {error.strerror}. Choose another place.")
