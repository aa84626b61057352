"""Loads libcrfkit for the extension, which calls load_library on its first use in each process."""

import os
import sys

from crfkit import _native

_PATH = os.path.join(os.path.dirname(__file__), "libcrfkit.dylib" if sys.platform == "darwin" else "libcrfkit.so")

_is_file_loaded = False  # by this process or one that it was forked from


def load_library(fork_generation: int) -> None:
    """Bind the extension to a Go runtime that started in this process.

    For a file that it has loaded, dlopen returns the old runtime, whose threads a forked child lacks.
    So the child loads a copy of the file.
    """
    global _is_file_loaded
    if not _is_file_loaded or fork_generation == 0:
        _is_file_loaded = True
        _native.bind_library(os.fsencode(_PATH))
        return

    import shutil
    import tempfile

    if sys.platform == "linux" and hasattr(os, "memfd_create"):
        with open(_PATH, "rb") as source, open(os.memfd_create("libcrfkit"), "wb") as memory_file:
            shutil.copyfileobj(source, memory_file)
            memory_file.flush()
            # dlopen compares names too, and an ancestor may have used the same descriptor.
            _native.bind_library(b"/proc/self/fd/%b%d" % (b"./" * fork_generation, memory_file.fileno()))
    else:
        with tempfile.TemporaryDirectory() as directory:
            _native.bind_library(os.fsencode(shutil.copy(_PATH, directory)))
