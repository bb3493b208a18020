from __future__ import annotations

import operator
import threading
import warnings
from typing import Any, Mapping, NoReturn, TypeVar

from . import _library
from ._arrays import package_of
from ._engine import Engine
from ._first_array import frame_of_array
from ._forms import ArraySpec
from ._settings import Settings

Array = TypeVar("Array")

_UNLIKE_THE_DEFAULTS = {"lines": 2, "samples": 4, "format": "cf32le"}


def _engine_for_defaults(settings: Settings) -> Engine | None:
    """Returns None if the settings may suit another frame, as with a curve of 1024 values."""
    try:
        return Engine(settings, {})
    except ValueError as error:
        refusal = error
    try:
        Engine(settings, _UNLIKE_THE_DEFAULTS).close()
    except ValueError as other:
        is_bad_code = all("pipeline.code does not compile" in str(e) for e in (refusal, other))
        if other.args == refusal.args or is_bad_code:  # So no array will help.
            raise refusal from None
    return None


def _warn(lines: list[str], depth: int) -> None:
    for line in lines:
        warnings.warn(line, stacklevel=depth + 2)


class Pipeline:
    """The daemon's arithmetic and engines inside this process.

    `settings` is a dict or YAML text, as the daemon reads it, and a dict may have an array for
    any curve. The first array of spectra gives the lines, samples and format that `frame` leaves
    out, unless a spec has been read before. Any thread may call a Pipeline.
    """

    def __init__(self, settings: Mapping[str, Any] | str = "") -> None:
        self._settings = Settings(_library.load(), settings)
        self._section = self._settings.frame_section()
        # Most mistakes show at once in this way, and frames that fit the defaults never wait.
        self._engine = _engine_for_defaults(self._settings)
        self._is_settled = False  # It is once the frame's shape and type are fixed.
        self._first_number = 0
        self._closed = False
        self._lock = threading.Lock()
        self._warned = self._sure_warnings()
        _warn(self._warned, 1)

    def __call__(self, spectra: Array, out: Array | None = None) -> Array | None:
        """The default output's result, in the same kind of array, or in `out`.

        Axes before a frame's own count frames, and the result has them too. An output that
        combines frames instead gives those results that are complete, along one axis if there were
        several frames, or None. A CuPy or PyTorch array stays on its GPU: the work joins that
        package's current stream, and this returns at once.
        """
        with self._lock:
            engine = self._engine_for(spectra)
            result: Array | None = engine.run(spectra, [out])[0]
            self._settle(engine)
            return result

    def outputs(self, spectra: Array, out: Mapping[str, Array] | None = None) -> dict[str, Array]:
        """Returns all outputs' results by name, leaving out those that have none yet."""
        given = {} if out is None else out
        if not isinstance(given, Mapping):
            raise TypeError(f"out must be a dict of arrays by name, not {type(given)}")
        with self._lock:
            engine = self._engine_for(spectra)
            names = [*engine.result_specs]
            if unknown := given.keys() - names:
                raise ValueError(f"out has {sorted(unknown)}, but the outputs are {names}")
            results = engine.run(spectra, [given.get(name) for name in names])
            self._settle(engine)
        return {name: result for name, result in zip(names, results) if result is not None}

    @property
    def engine(self) -> str:
        """The engine and what it runs on, in words."""
        with self._lock:
            return self._present_engine().description

    @property
    def device(self) -> int | None:
        """Its GPU, as CUDA counts them, or None on the CPU."""
        with self._lock:
            return self._present_engine().device

    @property
    def spectra_spec(self) -> ArraySpec:
        """One frame's. Reading a spec before the first array fixes the defaults of `frame`."""
        with self._lock:
            return self._settle(self._present_engine()).spectra_spec

    @property
    def result_specs(self) -> dict[str, ArraySpec]:
        """Each output's, by name. The section `output` is named "default"."""
        with self._lock:
            return dict(self._settle(self._present_engine()).result_specs)

    @property
    def result_spec(self) -> ArraySpec:
        return self.result_specs["default"]

    def set_frame_number(self, number: int) -> None:
        """Numbers the next frame. A higher one skips lost frames; a lower one begins a new scan."""
        number = operator.index(number)
        if not 0 <= number < 1 << 64:
            raise ValueError(f"a frame's number runs from 0 to 2**64 - 1, and is not {number}")
        with self._lock:
            self._check_open()
            self._first_number = number
            if self._engine:
                self._engine.set_frame_number(number)

    def retune(self, settings: Mapping[str, Any] | str) -> None:
        """Takes whole settings again, which may differ as a reload's may."""
        given = Settings(self._settings.library, settings)
        with self._lock:
            self._check_open()
            if self._is_settled:
                self._present_engine().retune(given)
            else:
                self._retune_before_first_array(given)
            self._warned = self._sure_warnings()
            _warn(self._warned, 1)

    def close(self) -> None:
        """Waits for work on the GPU, and frees the memory now instead of at garbage collection."""
        with self._lock:
            self._closed = True
            if self._engine:
                self._engine.close()

    def __enter__(self) -> Pipeline:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Pipeline cannot be copied or pickled; make another from its settings")

    def __repr__(self) -> str:
        engine = self._engine
        if engine is None or not self._is_settled:
            return "<spectrad.Pipeline before its first array>"
        shapes = f"{engine.spectra_spec.shape} to {engine.result_specs['default'].shape}"
        return f"<spectrad.Pipeline {shapes}, {engine.description}>"

    def _check_open(self) -> None:
        if self._closed:
            raise ValueError("the pipeline is closed")

    def _present_engine(self) -> Engine:
        """Raises the refusal of the defaults if there is none."""
        return self._engine or self._new_engine({})

    def _new_engine(self, frame: Mapping[str, Any]) -> Engine:
        self._check_open()
        engine = Engine(self._settings, frame)
        engine.set_frame_number(self._first_number)
        return engine

    def _engine_for(self, spectra: Any) -> Engine:
        """A new engine is kept only by _settle(), so an array that is refused decides nothing."""
        self._check_open()
        if not self._is_settled:
            dtype = package_of(spectra).numpy_dtype(spectra.dtype)
            if frame := frame_of_array(self._section, tuple(spectra.shape), dtype):
                return self._new_engine(frame)
        return self._present_engine()

    def _settle(self, engine: Engine) -> Engine:
        if not self._is_settled:
            self._engine, self._is_settled = engine, True
            _warn([line for line in engine.warnings if line not in self._warned], 2)
        return engine

    def _sure_warnings(self) -> list[str]:
        """Those about curves mean nothing until the length of a line is known."""
        is_sure = self._is_settled or self._section.has_samples
        return self._engine.warnings if self._engine and is_sure else []

    def _retune_before_first_array(self, settings: Settings) -> None:
        section = settings.frame_section()
        if self._engine and self._section.has_lines and self._section.has_samples:
            self._engine.retune(settings)
        else:  # The new curves need not suit the defaults.
            self._engine = _engine_for_defaults(settings)
            if self._engine:
                self._engine.set_frame_number(self._first_number)
        self._settings, self._section = settings, section
