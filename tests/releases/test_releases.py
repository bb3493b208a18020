"""What was written for an earlier release works with today's build. `add` puts one on the list."""

import os
import pathlib
import shutil
import sys
import tarfile

import pytest
from interface import COMPILER, exported_symbols, facts, output_of

from programs import BIN, ROOT, Daemon, printed_settings, run, values_by_key, write_settings

HERE = pathlib.Path(__file__).parent
LIBRARIES = BIN.parent / "client"
RELEASES = sorted(path.name.split(".")[0] for path in HERE.glob("*.tar.gz"))
# These defaults change no result, so a later release may choose better ones.
FREE_DEFAULTS = ("scheduling.", "pipeline.slots", "pipeline.streams", "pipeline.slices")


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    """A folder with the release's files, named after it."""
    folder = tmp_path_factory.mktemp(request.param, numbered=False)
    with tarfile.open(HERE / f"{request.param}.tar.gz") as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(scope="module")
def released_facts(release):
    return facts(release / "include", release)


def missing_symbols(release, libraries):
    released = [
        line.split() for line in (HERE / f"{release.name}.symbols").read_text().splitlines()
    ]
    exported = {name: exported_symbols(libraries / name) for name in dict(released)}
    return [symbol for name, symbol in released if symbol not in exported[name]]


def test_every_symbol_is_still_exported(release):
    assert missing_symbols(release, LIBRARIES) == []


@pytest.mark.parametrize(
    ("library", "name"), [("client", b"8Receiver5ended"), ("pipeline", b"8Pipeline6retune")]
)
def test_that_check_catches_a_removed_symbol(release, tmp_path, library, name):
    for path in LIBRARIES.glob("*.so.0"):
        shutil.copy(path, tmp_path)
    broken = tmp_path / f"libspectrad-{library}.so.0"
    broken.write_bytes(broken.read_bytes().replace(name, name.upper()))
    missing = missing_symbols(release, tmp_path)
    assert missing and all(name.decode() in symbol for symbol in missing)


def test_no_layout_enumerator_or_signature_has_changed(released_facts, tmp_path):
    assert sorted(released_facts - facts(ROOT / "include", tmp_path)) == []


def test_that_check_catches_changes_and_allows_additions(release, released_facts, tmp_path):
    edits = [
        ("frame_header.hpp", "std::uint32_t rows", "std::int32_t rows"),
        ("frame_header.hpp", "db = 1", "db = 2"),
        ("client.hpp", "Framing::raw;", "Framing::raw; struct Added {};"),
        ("client.hpp", "datagram_bytes = 1472;", "datagram_bytes = 1472; bool in_the_padding;"),
        ("client.hpp", "bool ended() const;", "int ended() const; void added();"),
        ("pipeline.hpp", " private:", " private: int before;"),
    ]
    headers = shutil.copytree(release / "include", tmp_path / "include")
    for name, old, new in edits:
        path = headers / "spectrad" / name
        path.write_text(path.read_text().replace(old, new))
    changed = {fact.split(": ")[0] for fact in released_facts - facts(headers, tmp_path)}
    names = ["FrameHeader", "Scale::db", "Sender::Options", "Receiver::ended", "Pipeline"]
    assert changed == {f"::spectrad::{name}" for name in names}


def test_a_program_built_with_its_headers_gets_exact_results(release):
    program = release / "compare"
    flags = [f"-I{release}/include", f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES}", "-o", program]
    libraries = ["-lspectrad-client", "-lspectrad-pipeline"]
    output_of(*COMPILER, release / "tests/outside/compare.cpp", *flags, *libraries)

    frame = {"lines": 16, "samples": 2048}
    daemon = Daemon(write_settings(release, frame=frame, pipeline={"backend": "cpu"}))
    try:
        urls = daemon.url("source.url"), daemon.url("publish[0].url")
        assert "agree" in output_of(program, *urls, daemon.settings.read_text())
    finally:
        daemon.close()


def test_its_own_tests_of_its_python_client_and_example_settings_pass(release):
    environment = {**os.environ, "SPECTRAD_BIN": str(BIN), "PYTEST_ADDOPTS": ""}
    environment["PYTHONPATH"] = str(release / "client/python")
    chosen = ["-m", "not slow", "-k", "test_python or example", "tests/e2e"]
    report = output_of(sys.executable, "-m", "pytest", "-q", *chosen, cwd=release, env=environment)
    assert " passed" in report and "skipped" not in report


def test_its_settings_files_are_valid(release):
    files = sorted(release.glob("*/*.yaml"))
    assert files
    for path in files:
        result = run("spectrad", "--check", "--config", path)
        assert result.returncode == 0, result.stderr


def test_its_keys_are_accepted_and_keep_their_defaults(release, tmp_path):
    shown = (release / "docs/settings.md").read_text().split("```yaml\n")[1].split("```")[0]
    (tmp_path / "shown.yaml").write_text(shown)
    released = values_by_key(shown)
    assert released.items() <= printed_settings("--config", tmp_path / "shown.yaml").items()
    kept = {key: value for key, value in released.items() if not key.startswith(FREE_DEFAULTS)}
    assert kept and kept.items() <= printed_settings().items()
