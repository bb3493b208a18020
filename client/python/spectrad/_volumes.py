"""Finds each frame's page in its volume, by the rules that a TIFF stack follows."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

_MOST_REORDERING = 64


@dataclass
class Volume:
    stream_id: int
    number: int
    pages: int
    takes_late_frames: bool
    frames: dict[int, int] = field(default_factory=dict)  # a frame of the file for each page
    end: int = 0  # the page after the last one that has a frame

    def take(self, frame: int, pages: range, newer_pages: int = 0) -> bool:
        """Gives the frame one of `pages`, or returns False if it is of another volume.

        `newer_pages` of the next volume have come already.
        """
        if pages.stop > self.end and not newer_pages:
            self.end = max(pages.start, self.end) + 1
            self.frames[self.end - 1] = frame
            return True
        if not self.takes_late_frames:
            return False
        # A sender may number each volume from 0 again, so only a close neighbour overtakes page 0.
        if pages.stop == 1 and self.end >= min(self.pages, 3):
            return False
        oldest = (self.pages + newer_pages if newer_pages else self.end) - _MOST_REORDERING
        for page in pages:
            if page >= oldest and page not in self.frames:
                self.frames[page] = frame
                return True
        return False


def _shape_of(
    table: NDArray[Any], layout: dict[str, Any], scan: dict[str, Any] | None
) -> tuple[int, int]:
    """Returns the places, and the frames of each. Where no side file says, the table must show."""
    if "places" in layout:
        return layout["places"], layout["repeats"]
    if scan is not None:
        places = scan["places"]
    else:
        has_scan = table["place"].any() or table["volume"].any()
        places = int(table["place"].max()) + 1 if has_scan else 0
    runs = itertools.groupby(table[["stream_id", "volume", "place"]].tolist())
    return places, max(len(list(run)) for _, run in runs)


def find_volumes(
    table: NDArray[Any], layout: dict[str, Any], generations: dict[int, dict[str, Any]]
) -> list[Volume]:
    """Returns the volumes that have any frame, in the order in which they began."""
    if len(table) == 0:
        return []
    scans = {number: entry.get("settings", {}).get("scan") for number, entry in generations.items()}
    first_scan = next(iter(scans.values()), None)
    places, repeats = _shape_of(table, layout, first_scan)
    # Late frames give no combined result, so there a step back always begins a volume.
    is_combined = first_scan is not None and first_scan["repeats"] > repeats
    if places == 0:
        raise ValueError("the recording has no volumes, which need scan.places")

    # A stack that marks its lost pages has all in order. Otherwise numbers tell repeats apart.
    columns = table.dtype.names or ()
    offsets = {number: scan["offset"] for number, scan in scans.items() if scan}
    numbers = table["number" if "number" in columns else "sequence"].tolist()
    indices = [n + offsets.get(g, 0) for n, g in zip(numbers, table["generation"].tolist())]
    spots = table[["stream_id", "volume", "place"]].tolist()
    is_in_order = "lost" in columns
    frames = [i for i, spot in enumerate(spots) if is_in_order or indices[i] >= 0 or any(spot[1:])]
    is_numbered = not is_in_order and all(
        indices[i] // repeats == spots[i][1] * places + spots[i][2] for i in frames
    )

    volumes: list[Volume] = []
    for frame in frames:
        stream_id, number, place = spots[frame]
        if place >= places:
            raise ValueError(f"frame {frame} lies at place {place}, but a volume has {places}")
        pages = range(place * repeats, (place + 1) * repeats)
        if is_numbered:
            pages = pages[indices[frame] % repeats :][:1]
        own = [
            each for each in volumes[-2:] if (each.stream_id, each.number) == (stream_id, number)
        ]
        if own and own[-1].take(frame, pages, 0 if own[-1] is volumes[-1] else volumes[-1].end):
            continue
        came_twice = (
            own and not (is_in_order or is_combined) and numbers[frame] == numbers[frame - 1]
        )
        if not came_twice or places * repeats == 1:
            volumes.append(Volume(stream_id, number, places * repeats, not is_combined))
            volumes[-1].take(frame, pages)
    return volumes
