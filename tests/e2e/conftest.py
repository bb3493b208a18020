import contextlib
import json
import os
import pathlib
import sys
import tempfile

import numpy as np
import pytest

from programs import BIN, PYTHON_CLIENT, ROOT, Daemon, run, write_settings
from protocol import TIMEOUT

# The source folder comes last, so that an installed package is what gets tested.
sys.path.append(str(PYTHON_CLIENT))
# Compiled kernels are kept in the build folder, and not in the user's own cache.
os.environ["CACHE_DIRECTORY"] = str(ROOT / "build/cache")


@pytest.fixture
def folder():
    """A temporary folder. tmp_path is too long for the path of a socket."""
    with tempfile.TemporaryDirectory(prefix="spectrad") as path:
        yield pathlib.Path(path)


@pytest.fixture
def start(folder):
    """Starts a daemon with the given sections of settings, and waits until it is ready."""
    with contextlib.ExitStack() as daemons:

        def start_daemon(arguments=(), process=None, settings=None, **sections):
            daemon = Daemon(
                settings or write_settings(folder, **sections), arguments, **(process or {})
            )
            daemons.callback(daemon.close)
            assert daemon.has_started, daemon.log
            return daemon

        yield start_daemon


@pytest.fixture
def finish(folder):
    """Runs a daemon that is to end by itself."""

    def run_daemon(*arguments, process=None, **sections):
        settings = write_settings(folder, **sections)
        return run("spectrad", "--config", settings, *arguments, **(process or {}))

    return run_daemon


@pytest.fixture
def results_of(folder):
    """Gives the results of a file, or of an array's bytes."""

    def run_process(source, **sections):
        if isinstance(source, np.ndarray):
            source.tofile(folder / "in.raw")
            source = "in.raw"
        changes = [f"--set={name}={json.dumps(keys)}" for name, keys in sections.items()]
        result = run(
            "spectractl", "process", source, "out.npy", "--overwrite", *changes, cwd=folder
        )
        assert result.returncode == 0, result.stderr
        return np.load(folder / "out.npy")

    return run_process


@pytest.fixture
def library(monkeypatch, no_sanitizer):
    """Lets `spectrad.Pipeline` find the build's library."""
    monkeypatch.setenv("SPECTRAD_LIBRARY", str(BIN.parent / "client/libspectrad-pipeline.so.0"))


@pytest.fixture
def offline(finish, folder):
    """Gives what the daemon makes of a file, by default folder/in.raw."""

    def process(*arguments, source=None, **sections):
        publish = [{"url": "file:out.npy", "overwrite": True}]
        source = source or {"url": "file:in.raw"}
        result = finish(*arguments, source=source, publish=publish, **sections)
        assert result.returncode == 0, result.stderr
        return np.load(folder / "out.npy")

    return process


@pytest.fixture(scope="session")
def gpu(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu")
    (folder / "in").write_bytes(bytes(512))
    settings = write_settings(
        folder, publish=[], source={"url": "file:in"}, pipeline={"backend": "cuda"}
    )
    result = run("spectrad", "--config", settings)
    if result.returncode == 69:
        pytest.skip(f"gpu: {result.stderr.strip()}")
    assert result.returncode == 0, result.stderr


@pytest.fixture(params=["cpu", "cufft", "fused"])
def engine(request):
    """The `pipeline` settings that choose each engine in turn."""
    if request.param == "cpu":
        return {"backend": "cpu"}
    request.getfixturevalue("gpu")
    return {"backend": "cuda", "engine": request.param}


@pytest.fixture
def measured():
    """The folder of measured recordings, which are not part of this project."""
    if not os.environ.get("SPECTRAD_TEST_DATA"):
        pytest.skip("data: SPECTRAD_TEST_DATA is not set")
    return pathlib.Path(os.environ["SPECTRAD_TEST_DATA"]).resolve()


@pytest.fixture
def no_sanitizer():
    binary = (BIN / "spectrad").read_bytes()
    if b"__asan_init" in binary or b"__tsan_init" in binary:
        pytest.skip("sanitizer: it needs memory and descriptors of its own")


@pytest.fixture
def zeromq():
    """A pyzmq context, if both the tests and the daemon have ZeroMQ."""
    zmq = pytest.importorskip("zmq")
    if "ZeroMQ" not in run("spectrad", "--version").stdout:
        pytest.skip("build: it has no ZeroMQ")
    context = zmq.Context()
    context.rcvtimeo = context.sndtimeo = TIMEOUT * 1000
    yield context
    context.destroy(linger=0)
