"""The Python client's rate over TCP against the C++ client's: python_client.py [BIN_FOLDER]

They take turns at one daemon, which they hold back, so that each sets its own pace.
"""

import itertools
import pathlib
import re
import statistics
import subprocess
import sys
import time

import spectrad

FRAMES = 500
ROUNDS = 9
SETTINGS = [
    "source.url=file:/dev/zero",
    "publish=[{url: 'tcp://127.0.0.1:0', on_full: block}]",
    "http=none",
    "summary_interval=0",
]


def python_rate(url: str) -> float:
    with spectrad.connect(url) as frames:
        started = time.monotonic()
        count = sum(1 for _ in itertools.islice(frames, FRAMES))
        return count / (time.monotonic() - started)


def cpp_rate(spectractl: pathlib.Path, url: str) -> float:
    printed = subprocess.check_output(
        [str(spectractl), "watch", url, f"--frames={FRAMES}"], text=True
    )
    return float(printed.splitlines()[-1].split()[0])


def main() -> None:
    folder = pathlib.Path(sys.argv[1] if sys.argv[1:] else "build/bin")
    command = [str(folder / "spectrad"), *(f"--set={setting}" for setting in SETTINGS)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
        try:
            found = (re.search(r"listening on (\S+)", line) for line in daemon.stderr or [])
            url = next(filter(None, found))[1]
            rounds = [
                (cpp_rate(folder / "spectractl", url), python_rate(url)) for _ in range(ROUNDS)
            ]
        finally:
            daemon.terminate()
    cpp, python = map(statistics.median, zip(*rounds))
    print(f"frames/s, median of {ROUNDS}: C++ {cpp:.0f}, Python {python:.0f}: {python / cpp:.0%}")


if __name__ == "__main__":
    main()
