"""A Pipeline's settings on their way to the library."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import tempfile
from typing import Any, Callable, Iterator, Mapping

import numpy as np

from . import _library
from ._arrays import find_package


def _current_folder() -> bytes:
    try:
        return os.getcwdb()
    except FileNotFoundError:  # A deleted folder matters only to a relative path.
        return b""


class Settings:
    """A copy of a caller's settings, which the library can read again for another frame.

    An array reaches the library as a temporary .npy file, and so meets all the rules for files.
    """

    def __init__(self, library: ctypes.CDLL, given: Mapping[str, Any] | str) -> None:
        if not isinstance(given, (Mapping, str)):
            raise TypeError(f"settings must be a dict or YAML text, not a {type(given).__name__}")
        self.library = library
        self._document = self._copied(given, ())
        self._folder = _current_folder()
        self._array_paths: list[str] = []

    def frame_section(self) -> _library.FrameSection:
        section = _library.FrameSection()
        read = self.library.spectrad_pipeline_read_frame
        self.give(lambda text: read(text, ctypes.byref(section)), {})
        return section

    def give(self, call: Callable[[Any], int | None], frame: Mapping[str, Any]) -> None:
        """Makes a call of the library with these settings, and `frame` for what they leave out."""
        with self._yaml() as yaml:
            text = _library.SettingsText(yaml, len(yaml), self._folder, json.dumps(frame).encode())
            try:
                _library.check(self.library, call(ctypes.byref(text)))
            except ValueError as refusal:
                raise ValueError(self.reworded(str(refusal))) from None

    def reworded(self, message: str) -> str:
        """Hides the temporary files of the last call, which the caller never named."""
        for path in self._array_paths:
            message = message.replace(path, "the array")
        return message

    def _copied(self, value: Any, key: tuple[object, ...]) -> Any:
        """Returns what JSON can hold, but for the arrays that stand for files."""
        if isinstance(value, Mapping):
            return {name: self._copied(inner, (*key, name)) for name, inner in value.items()}
        if isinstance(value, (list, tuple)):
            return [self._copied(inner, (*key, index)) for index, inner in enumerate(value)]
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, np.generic):
            return value.tolist()
        package = find_package(value)
        if package is None:
            return value
        array = package.host_copy(value)
        if array.ndim > 0 and np.issubdtype(array.dtype, np.number):
            if self._takes_file(key):
                return array
            if self._takes_file((*key, "file")):
                return {"file": array}
        return array.tolist()

    def _takes_file(self, key: tuple[object, ...]) -> bool:
        dotted = ".".join(map(str, key)).encode(errors="surrogateescape")
        return bool(self.library.spectrad_pipeline_takes_file(dotted))

    @contextlib.contextmanager
    def _yaml(self) -> Iterator[bytes]:
        self._array_paths = []
        with contextlib.ExitStack() as files:

            def save(array: object) -> str:
                if not isinstance(array, np.ndarray):
                    raise TypeError(f"a setting cannot be a {type(array).__name__}")
                file = files.enter_context(tempfile.NamedTemporaryFile(suffix=".npy"))
                np.save(file, array)
                file.flush()
                self._array_paths.append(file.name)
                return file.name

            text = self._document
            if not isinstance(text, str):  # JSON is YAML.
                text = json.dumps(text, ensure_ascii=False, indent=1, default=save)
            yield text.encode(errors="surrogateescape")
