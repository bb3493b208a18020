from __future__ import annotations

import functools
import os
import struct
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, Iterator, NamedTuple, Sequence

import numpy as np

from . import _containers as containers
from ._side_files import generations_of, read_json, read_table
from ._volumes import Volume, find_volumes

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


class _Steps(NamedTuple):
    step: float = 1
    unit: str = "bin"
    first_bin: int = 0


class Axis(_Steps):
    """What one bin is. Column c of a result lies at origin + (first_bin + c) * step."""

    #: Where bin 0 lies, such as a radio's centre frequency. These three are no part of the tuple.
    origin: float = 0
    #: From one line to the next, before any `average`, and from one place to the next.
    line_step: float | None = None
    place_step: float | None = None

    def __repr__(self) -> str:
        known = {"origin": self.origin, "line_step": self.line_step, "place_step": self.place_step}
        more = "".join(f", {name}={value!r}" for name, value in known.items() if value is not None)
        return f"{super().__repr__()[:-1]}{more})"


def _axis_of(side: dict[str, Any]) -> Axis:
    saved = {"step": 1, "unit": "bin", "origin": 0, **side.get("axis", {})}
    axis = Axis(saved["step"], saved["unit"], side.get("layout", {}).get("first_bin", 0))
    axis.origin = saved["origin"]
    axis.line_step, axis.place_step = saved.get("line_step"), saved.get("place_step")
    return axis


def _describe_span(low: float, high: float, unit: str) -> str:
    """Hertz get the prefix that suits the highest frequency."""
    thousands = 0
    if unit == "Hz":
        thousands = sum(max(abs(low), abs(high)) >= 1000**power for power in range(1, 5))
    prefix = ("", "k", "M", "G", "T")[thousands]
    return f"{low / 1000**thousands:.10g} to {high / 1000**thousands:.10g} {prefix}{unit}"


class Recording:
    """Frames x rows x columns, read-only and mapped from the file, with what is known of them.

    It is indexed like its `array`, which `np.asarray` takes with no copy.
    """

    def __init__(
        self, array: NDArray[Any], table: NDArray[Any] | None, side: dict[str, Any]
    ) -> None:
        self.array = array
        #: A row for each frame, by column: `table["sequence"]`. None if no file has them.
        self.table = table
        #: The `layout` of NAME.json.
        self.layout: dict[str, Any] = side.get("layout", {})
        #: Each generation's entry of NAME.json, by its number, with the values of all its curves.
        self.generations = generations_of(side)
        self.axis = _axis_of(side)

    @property
    def positions(self) -> NDArray[np.float64] | None:
        """Each column's place in `axis.unit`. None unless NAME.json says that they are bins."""
        if self.layout.get("data") != "results" or self.layout.get("projected"):
            return None
        bins = self.axis.first_bin + np.arange(self.shape[-1], dtype=np.float64)
        return self.axis.origin + bins * self.axis.step

    @property
    def settings(self) -> dict[str, Any] | None:
        """The first frame's settings. None unless the daemon or `replay` wrote the side files."""
        return next((entry.get("settings") for entry in self.generations.values()), None)

    @functools.cached_property
    def _volumes(self) -> list[Volume]:
        if self.table is None:
            raise ValueError("the recording has no table, so its frames' places are not known")
        if self.layout.get("projected"):
            raise ValueError("these results are projected, so they are no cross-sections")
        return find_volumes(self.table, self.layout, self.generations)

    @property
    def volume_numbers(self) -> list[int]:
        """What the table calls each of the file's volumes. A sender's restart repeats numbers."""
        return [volume.number for volume in self._volumes]

    def volume(self, n: int) -> NDArray[Any]:
        """Returns a copy of the file's volume `n`, counted from 0, as places x rows x bins.

        A place that was lost, or lies beyond the file's ends, is NaN, or 0 in integers. Repeats
        that were not combined follow one another on the first axis.
        """
        if not -len(self._volumes) <= n < len(self._volumes):
            raise IndexError(f"the file has {len(self._volumes)} volumes, counted from 0; got {n}")
        volume = self._volumes[n]
        blank = np.nan if self.dtype.kind in "fc" else 0
        whole: NDArray[Any] = np.full((volume.pages, *self.shape[1:]), blank, self.dtype)
        for page, frame in volume.frames.items():
            whole[page] = self.array[frame]
        return whole

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.array.dtype

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: Any) -> Any:
        return self.array[index]

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return iter(self.array)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and dtype is not None and np.dtype(dtype) != self.dtype:
            raise ValueError(f"the recording holds {self.dtype}, so {dtype} needs a copy")
        return np.array(self.array, dtype) if copy else np.asarray(self.array, dtype)

    def __repr__(self) -> str:
        positions, span = self.positions, ""
        if positions is not None and self.axis.unit != "bin":
            span = ", " + _describe_span(positions[0], positions[-1], self.axis.unit)
        return f"<Recording: {self.shape} {self.dtype}{span}>"


def _find_frames(
    data: NDArray[np.uint8], container: str, dtype: DTypeLike | None, shape: Sequence[int] | None
) -> NDArray[Any]:
    if container == "npy":
        return containers.npy_frames(data)
    if container == "native":
        return containers.native_frames(data, dtype)
    if container == "octproz":
        return containers.octproz_frames(data, dtype)
    if container == "tiff":
        pages = containers.tiff_frames(data)
        return np.empty((0, 0, 0)) if pages is None else pages
    if dtype is None or shape is None:
        raise ValueError("it has no headers and no side file; give a frame's dtype= and shape=")
    return containers.strided(data, dtype, shape)


def _as_described(data: NDArray[np.uint8], layout: dict[str, Any]) -> NDArray[Any] | None:
    """The frames as a side file describes them, or None if it is of some other file."""
    container, dtype, shape = layout["container"], np.dtype(layout["dtype"]), layout["shape"]
    found = containers.container_of(data)
    gap = {"raw": 0, "native": 160, "octproz": 13, "octproz_stamped": 21}.get(container)
    if gap is None:
        frames = _find_frames(data, found, None, None) if found == container else None
        if frames is None or frames.shape == (0, 0, 0):
            return frames if frames is None else np.empty((0, *shape), dtype)
        return frames if (frames.dtype, list(frames.shape[1:])) == (dtype, shape) else None
    frames = containers.strided(data, dtype, shape, gap, gap)
    if container == "raw":  # Its samples may well look like one of the shorter magics.
        return None if found in ("npy", "native") else frames
    if len(frames) == 0:
        return frames
    if not container.startswith(found):
        return None
    if found == "native" and containers.native_frames(data, None)[:1].nbytes != frames[0].nbytes:
        return None
    return frames


def open(
    path: str | os.PathLike[str],
    *,
    dtype: DTypeLike | None = None,
    shape: Sequence[int] | None = None,
) -> Recording:
    """Maps the whole frames of a .npy, TIFF, native, octproz or raw recording.

    A raw one with no side file needs the `dtype` and `shape` of a frame. `dtype` also types spectra
    whose headers name no format.
    """
    path = Path(path)
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is no regular file")
    data: NDArray[np.uint8] = (
        np.memmap(path, np.uint8, "r") if path.stat().st_size else np.empty(0, np.uint8)
    )
    # The rows and the generations are written before their frames, so they are read after them.
    side = read_json(path)
    try:
        frames = _as_described(data, side["layout"]) if side else None
        is_of_others = bool(side) and frames is None
        if is_of_others:
            warnings.warn(f"the side files of {path} describe other frames", stacklevel=2)
            side = {}
        container = side["layout"]["container"] if side else containers.container_of(data)
        if frames is None or dtype is not None or shape is not None:
            frames = _find_frames(data, container.replace("_stamped", ""), dtype, shape)
        table = None if is_of_others else read_table(path, len(frames))
        if (
            container == "native"
            and len(frames) > 0
            and (table is None or len(table) < len(frames))
        ):
            table = containers.native_table(data, len(frames))
        recording = Recording(frames, table, side)
    except (ValueError, struct.error) as error:
        raise ValueError(f"{path}: {error}") from None
    except (LookupError, TypeError) as error:
        raise ValueError(f"{path}.json is damaged: {error!r}") from None
    if table is not None and len(table) < len(frames):
        warnings.warn(f"{path}.csv has rows for {len(table)} of {len(frames)} frames", stacklevel=2)
    return recording
