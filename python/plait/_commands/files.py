"""Writing a file so that a failure leaves it as it was."""

import errno
import os
import secrets
import shutil
from pathlib import Path


def replace_contents(path: Path, contents: bytes) -> None:
    """Keeps the file's permissions, and writes through a symbolic link."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(contents)  # A pipe or a device, which a rename would destroy.
        else:
            _write_and_rename(Path(os.path.realpath(path)), contents)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error  # Not the temporary file's name.


def _write_and_rename(path: Path, contents: bytes) -> None:
    if path.exists() and not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    temporary = path.with_name(f".plait-{secrets.token_hex(8)}")
    try:
        with temporary.open("xb") as file:
            if path.exists():
                shutil.copymode(path, temporary)
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
