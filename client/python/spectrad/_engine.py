"""The library's pipeline for one shape of frame."""

from __future__ import annotations

import ctypes
import json
import os
import weakref
from typing import Any, Mapping

import numpy as np

from . import _library
from ._arrays import package_of
from ._forms import ArraySpec, Form, Forms
from ._library import RESULTS, SPECTRA, SPECTRA_PITCH, STREAM, WRITTEN
from ._settings import Settings


def _spec(description: Mapping[str, Any]) -> ArraySpec:
    return ArraySpec(tuple(description["shape"]), np.dtype(description["dtype"]))


def _free(library: ctypes.CDLL, handle: ctypes.c_void_p, owner: int) -> None:
    # A forked child would wait for threads that it does not have.
    if os.getpid() == owner:
        library.spectrad_pipeline_free(handle)


class Engine:
    """`frame` supplies keys that the settings leave out. Calls must come one at a time."""

    def __init__(self, settings: Settings, frame: Mapping[str, Any]) -> None:
        self._library = library = settings.library
        self._frame = frame
        self._handle = handle = ctypes.c_void_p()
        settings.give(
            lambda text: library.spectrad_pipeline_create(text, ctypes.byref(handle)), frame
        )
        self.close = weakref.finalize(self, _free, library, handle, os.getpid())
        self.close.atexit = False  # A daemon thread may still be inside a call then.
        self.warnings = self._read_warnings(settings)

        description = json.loads(library.spectrad_pipeline_describe(handle))
        outputs = description["outputs"]
        self.description: str = description["engine"]
        self.device: int | None = description["device"]
        self.spectra_spec = _spec(description["spectra"])
        self.result_specs = {output["name"]: _spec(output) for output in outputs}
        self._spans_frames: list[bool] = [output["spans_frames"] for output in outputs]
        self._call: Any = (ctypes.c_size_t * (RESULTS + 2 * len(outputs)))()
        self._forms: dict[type, Forms] = {}

    def set_frame_number(self, number: int) -> None:
        self._library.spectrad_pipeline_set_frame_number(self._handle, number)

    def retune(self, settings: Settings) -> None:
        retune = self._library.spectrad_pipeline_retune
        settings.give(lambda text: retune(self._handle, text), self._frame)
        self.warnings = self._read_warnings(settings)

    def run(self, spectra: Any, outs: list[Any]) -> list[Any]:
        """Returns the results of the first len(outs) outputs, with None for those that have none.

        Where `outs` has None, a result gets a new array.
        """
        forms = self._forms.get(type(spectra)) or self._learn_forms(spectra)
        form = (spectra.shape, spectra.dtype)
        if form != forms.spectra and form != forms.as_bytes:
            form = forms.of_frames_in(spectra)
            if spectra.ndim > len(form[0]):
                return self._run_volume(spectra, outs, forms, form)
        return self._run_frame(spectra, outs, forms, form)

    def _read_warnings(self, settings: Settings) -> list[str]:
        text = self._library.spectrad_pipeline_warnings(self._handle).decode(errors="replace")
        return settings.reworded(text).splitlines()

    def _learn_forms(self, array: object) -> Forms:
        forms = Forms(package_of(array), self.spectra_spec, [*self.result_specs.values()])
        self._forms[type(array)] = forms
        return forms

    def _run_volume(self, spectra: Any, outs: list[Any], forms: Forms, form: Form) -> list[Any]:
        """Frames are converted one at a time, so a mapped file is never copied whole."""
        leading = tuple(spectra.shape[: -len(form[0])])
        volumes = [
            self._room_for_volume(output, out, leading, spectra, forms)
            for output, out in enumerate(outs)
        ]
        combined: list[list[Any]] = [[] for _ in outs]
        for index in np.ndindex(*leading):
            parts = [None if volume is None else volume[index] for volume in volumes]
            for output, result in enumerate(self._run_frame(spectra[index], parts, forms, form)):
                if self._spans_frames[output] and result is not None:
                    combined[output].append(result)
        return [
            forms.package.stacked(results) if results else volume
            for volume, results in zip(volumes, combined)
        ]

    def _room_for_volume(
        self, output: int, out: Any, leading: tuple[int, ...], spectra: Any, forms: Forms
    ) -> Any:
        """Returns None for an output that combines frames: its results cannot be counted yet."""
        if self._spans_frames[output]:
            if out is not None:
                name = [*self.result_specs][output]
                raise ValueError(f"the output {name} combines frames, so a volume takes no out")
            return None
        shape, dtype = forms.results[output]
        if out is None:
            return forms.package.empty(leading + shape, dtype, spectra)
        forms.check_out(out, (leading + shape, dtype))
        return out

    def _run_frame(self, spectra: Any, outs: list[Any], forms: Forms, form: Form) -> list[Any]:
        package = forms.package
        if spectra.shape != form[0]:
            spectra = spectra.reshape(form[0])
        if spectra.dtype != form[1]:
            spectra = package.converted(spectra, form[1])
        device, address, pitch = package.locate(spectra)
        if pitch is None:
            spectra = package.packed(spectra)
            device, address, pitch = package.locate(spectra)
        if device is not None and device != self.device:
            place = "the CPU" if self.device is None else f"GPU {self.device} (pipeline.device)"
            raise ValueError(f"spectra is on GPU {device}, but this pipeline runs on {place}")

        call, word, results = self._call, RESULTS, outs.copy()
        call[SPECTRA], call[SPECTRA_PITCH] = address, pitch
        for output, result_form in enumerate(forms.results):
            if output >= len(outs):
                call[word] = 0
            elif outs[output] is None:
                results[output] = made = package.empty(*result_form, spectra)
                _, call[word], call[word + 1] = package.locate(made)
            else:
                call[word : word + 2] = _locate_out(outs[output], forms, result_form, device)
            word += 2
        if device is None:
            failure = self._library.spectrad_pipeline_process(self._handle, call)
        else:
            call[STREAM] = package.stream(device)
            failure = self._library.spectrad_pipeline_enqueue(self._handle, call)
        _library.check(self._library, failure)
        written = call[WRITTEN]
        return [result if written >> output & 1 else None for output, result in enumerate(results)]


def _locate_out(out: Any, forms: Forms, form: Form, device: int | None) -> tuple[int, int]:
    """The address and the pitch of an array that the caller gave for a result."""
    forms.check_out(out, form)
    out_device, address, pitch = forms.package.locate(out)
    if out_device != device:
        raise ValueError(f"out is on GPU {out_device}, but spectra is on GPU {device}")
    if pitch is None:
        raise ValueError(
            "out must have each row's values side by side, and its rows in order, and be no "
            "conjugated or negated view"
        )
    if device is None and not out.flags.writeable:
        raise ValueError("out is read-only")
    return address, pitch
