from __future__ import annotations

import json
import os
import warnings
from typing import Any, Dict, Mapping, Union

from ._errors import Disconnected, ProtocolError, Refused
from ._link import Address, Cancellation, Link, deadline_after

Answer = Dict[str, Any]
Values = Union[Mapping[str, Any], str]

_MOST_REQUEST_BYTES = 1 << 16


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)


def _assignments(values: tuple[Values, ...]) -> list[str]:
    """JSON is YAML too, so it keeps a user's text as text."""
    texts = []
    for each in values:
        if isinstance(each, str):
            texts.append(each)
            continue
        for key, value in each.items():
            texts.append(f"{key}={json.dumps(value, default=_plain, ensure_ascii=False)}")
    return texts


class Control:
    """Steers a daemon through its `control` socket. Each method gives the answer as a dict.

    Each call makes its own connection, so a Control outlasts restarts of the daemon, and threads
    may share one. It tries for `wait` seconds if nothing listens, and waits `timeout` for the
    answer; None is for ever. Settings are given as "KEY=VALUE" or as {"KEY": value}.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, wait: float | None = 0, timeout: float | None = 30
    ) -> None:
        name = os.fspath(path)
        place = name[len("unix:") :] if name.startswith("unix:") else name
        self._address = Address(name, False, os.path.abspath(place))
        self._wait = wait
        self._timeout = timeout

    def status(self) -> Answer:
        return self._ask(command="status")

    def set(self, *values: Values) -> Answer:
        """Changes live settings between two frames."""
        return self._ask(command="set", set=_assignments(values))

    def reload(self, *values: Values, forget: bool = False) -> Answer:
        """Has the settings file and the curve files read again. `forget` drops all live values."""
        return self._ask(command="reload", set=_assignments(values), forget=forget)

    def capture_background(self, frames: int = 10) -> Answer:
        """Returns once the mean line of the next frames is the background."""
        return self._ask(command="capture_background", frames=frames)

    def start_recording(self, publisher: str = "", volumes: int | None = None) -> Answer:
        """A file publisher's name may be left out if there is only one.

        With `volumes`, the file begins with the next volume and is completed after so many. This
        returns at once, and `status` shows the publisher as idle when the file is complete.
        """
        limit = {} if volumes is None else {"volumes": volumes}
        return self._ask(command="record", publisher=publisher, on=True, **limit)

    def stop_recording(self, publisher: str = "") -> Answer:
        """Returns once the file at the answer's "path" is complete."""
        return self._ask(command="record", publisher=publisher, on=False)

    def reconfigure(self, *values: Values) -> Answer:
        """Changes any key of frame, pipeline, scan and the outputs. Peers must connect again."""
        return self._ask(command="reconfigure", set=_assignments(values))

    def _ask(self, **request: Any) -> Answer:
        line = json.dumps(request, default=_plain).encode() + b"\n"
        if len(line) > _MOST_REQUEST_BYTES:
            raise ValueError(f"a request may have {_MOST_REQUEST_BYTES} bytes, not {len(line)}")
        text = self._exchange(line)
        try:
            answer: Answer = json.loads(text)
        except ValueError:
            raise ProtocolError(f"{self._address.url} is no control socket") from None
        if "error" in answer:
            raise Refused(answer["error"])
        for warning in answer.get("warnings", []):
            warnings.warn(warning, stacklevel=3)
        return answer

    def _exchange(self, line: bytes) -> bytes:
        link = Link(self._address, deadline_after(self._wait), Cancellation())
        with link.socket:
            deadline = deadline_after(self._timeout)
            link.write(line, deadline=deadline)
            text, piece = b"", memoryview(bytearray(1 << 16))
            while b"\n" not in text:
                count = link.read(piece, deadline)
                if count == 0:
                    raise Disconnected(f"{link.url} closed without an answer")
                text += piece[:count]
            return text
