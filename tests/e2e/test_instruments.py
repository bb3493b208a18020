"""The recipes for instruments, with the settings and commands that the manual gives."""

import shlex
import shutil
import signal
import struct
import subprocess

import numpy as np
import pytest

import spectrad
from arithmetic import assert_close, assert_exact, expected, random_frames
from manual import blocks_under
from programs import BIN, FREE_PORT
from protocol import TIMEOUT, cut

UDP = "udp://127.0.0.1:0"


def blocks(heading, language):
    radio = heading in ("An RTL-SDR", "GNU Radio", "A DCA1000")
    return blocks_under("radio-and-radar.md" if radio else "instruments.md", heading, language)


@pytest.fixture
def recipe(folder):
    """Writes a recipe's settings, and gives them with the flags that move them to free ports."""

    def write(heading, *assignments, index=0):
        settings = folder / "mine.yaml"
        settings.write_text(blocks(heading, "yaml")[index])
        assignments = ["http=127.0.0.1:0", "pipeline.backend=cpu", *assignments]
        return settings, [word for each in assignments for word in ("--set", each)]

    return write


@pytest.fixture
def start_recipe(start, recipe):
    def start_daemon(heading, *assignments, index=0):
        publish = f"publish[0].url={FREE_PORT}"
        settings, arguments = recipe(heading, publish, *assignments, index=index)
        daemon = start(arguments, settings=settings)
        return daemon, daemon.client()

    return start_daemon


def test_a_camera_sdks_callback(start_recipe, folder, monkeypatch):
    heading = "A camera SDK's callback"
    daemon, client = start_recipe(heading)
    monkeypatch.chdir(folder)
    program = {}
    exec(blocks(heading, "python")[0], program)
    with program["sender"]:
        for frame_id, frame in zip((7, 9), random_frames(2, 500, 2048)):
            program["sender"].buffer(frame.shape, timeout=TIMEOUT)  # The callback would not wait.
            program["on_frame"](frame.tobytes(), frame_id)
            header, result = client.receive()
            assert header.sequence == frame_id
            assert_exact(result, frame)
    assert daemon.metric("frames_dropped_total", "missing") == 1


def test_a_digitizer_with_record_footers(start_recipe):
    daemon, client = start_recipe("A digitizer with record footers", f"source.url={FREE_PORT}")
    sender = daemon.sender()
    for buffer in random_frames(2, 500, 2 * 2048):
        sender.send(buffer)
        assert_close(client.receive()[1], expected(buffer[:, :-8:2] >> 4, size=2048))


def dca1000_datagrams(chirps):
    """The card's datagrams for complex samples of frames x chirps x receivers x samples."""
    pairs = chirps.reshape(-1, 2)
    lanes = np.hstack([pairs.real, pairs.imag]).astype("<i2")
    return [
        struct.pack("<I", index + 1) + (index * 1456).to_bytes(6, "little") + piece
        for index, piece in enumerate(cut(lanes, 1456))
    ]


def test_a_dca1000_on_a_bad_link(start_recipe):
    # Few chirps, so that all the datagrams fit into the smallest usual receive buffer.
    profiles = ["frame.lines=2", "frame.channels=4", "pipeline.background=none", "output={}"]
    daemon, client = start_recipe("A DCA1000", f"source.url={UDP}", *profiles)
    parts = np.random.default_rng(0).integers(-2048, 2048, (2, 6, 2, 4, 256))
    chirps = parts[0] + 1j * parts[1]
    card = daemon.sender()

    def expect(frames, numbers):
        for number in numbers:
            header, result = client.receive()
            assert header.sequence == number
            assert_close(result, expected(np.vstack(frames[number].swapaxes(0, 1))))

    # A frame takes 5.6 datagrams. The twelfth, which is lost, ends frame 1 and begins frame 2.
    pieces = dca1000_datagrams(chirps[:4])
    # The daemon is stopped meanwhile, so that a delay of this process cannot make a piece late.
    daemon.process.send_signal(signal.SIGSTOP)
    card.send_each(pieces[index] for index in [0, 1, 1, 2, 3, 4, 6, 5, 7, 8, 9, 10, *range(12, 23)])
    daemon.process.send_signal(signal.SIGCONT)
    expect(chirps, [0, 3])
    card.send_each(dca1000_datagrams(chirps[4:]))
    expect(chirps[4:], [0, 1])
    assert daemon.metric("frames_dropped_total", "incomplete") == 2
    assert daemon.metric("frames_dropped_total") == 2


@pytest.mark.parametrize(("index", "greeting"), [(0, b""), (1, b"RTL0" + bytes(8))])
def test_an_rtl_sdr_through_a_pipe(recipe, folder, index, greeting):
    _, arguments = recipe("An RTL-SDR")
    codes = np.random.default_rng(0).integers(0, 256, (2, 64, 1024, 2), dtype="u1")
    _, pipeline = blocks("An RTL-SDR", "sh")[index].strip().split("|", 1)
    command = pipeline.replace("spectrad", shlex.quote(str(BIN / "spectrad")))
    command += " " + shlex.join(arguments)
    samples = greeting + codes.tobytes()
    subprocess.run(command, shell=True, input=samples, cwd=folder, check=True, timeout=TIMEOUT)

    [recording] = folder.glob("spectra-*.npy")
    power = np.mean(expected((codes - 127.5) @ [1, 1j]) ** 2, axis=1, keepdims=True)
    assert_close(np.load(recording), 10 * np.log10(np.fft.fftshift(power, -1)), 1e-5)


@pytest.mark.extra
@pytest.mark.parametrize(("index", "header_type"), [(0, 1), (1, 0)], ids=["numbered", "bare"])
def test_gnu_radios_udp_sink_run_twice(start_recipe, index, header_type):
    network = pytest.importorskip("gnuradio.network", reason="extra: GNU Radio is not installed")
    from gnuradio import blocks as gr_blocks
    from gnuradio import gr

    daemon, client = start_recipe("GNU Radio", f"source.url={UDP}", index=index)
    port = int(daemon.address("source.url").split(":")[1])
    for seed in range(2):
        samples = np.random.default_rng(seed).normal(size=(10, 1024, 2)) @ [1, 1j]
        graph = gr.top_block()
        sink = network.udp_sink(gr.sizeof_gr_complex, 1, "127.0.0.1", port, header_type, 1472, True)
        graph.connect(gr_blocks.vector_source_c(samples.ravel().tolist()), sink)
        graph.run()
        for number, frame in enumerate(samples[:8].reshape(2, 4, 1024)):
            header, result = client.receive()
            assert header.sequence == number or index == 1  # Linux may reuse the sender's port.
            assert_close(result, np.fft.fftshift(expected(frame), -1))
        daemon.wait_for_metric("frames_dropped_total", seed + 1, "incomplete")
    assert daemon.metric("frames_dropped_total") == 2


@pytest.mark.extra
def test_a_triggered_camera_through_aravis(start_recipe, folder, monkeypatch):
    gi = pytest.importorskip("gi", reason="extra: PyGObject is not installed")
    if "0.8" not in gi.Repository.get_default().enumerate_versions("Aravis"):
        pytest.skip("extra: Aravis is not installed")
    gi.require_version("Aravis", "0.8")
    from gi.repository import Aravis

    # Aravis's fake camera lives in this process, and nothing is to look for real ones.
    Aravis.disable_interface("GigEVision")
    Aravis.disable_interface("USB3Vision")
    Aravis.enable_interface("Fake")
    camera = Aravis.Camera.new("Fake_1")
    camera.set_trigger("Line0")
    monkeypatch.setattr(Aravis.Camera, "new", lambda _: camera)
    send, sent = spectrad.Sender.send, {}

    def send_two(sender, spectra, *, sequence):
        send(sender, spectra, sequence=sequence)
        sent[sequence] = spectra.copy()
        if len(sent) == 2:
            raise SystemExit

    heading = "A GigE Vision camera"
    _, client = start_recipe(heading)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(spectrad.Sender, "send", send_two)
    with pytest.raises(SystemExit):
        exec(blocks(heading, "python")[0].replace("Mono12", "Mono16"), {})
    assert camera.get_string("TriggerMode") == "On"
    for frame_id, picture in sent.items():
        header, result = client.receive()
        assert header.sequence == frame_id
        assert_exact(result, picture)


@pytest.mark.extra
@pytest.mark.parametrize(
    ("pixels", "width", "frame"),
    [
        ("GRAY16_LE", 2048, []),
        ("GRAY16_LE", 101, ["samples=101", "line_footer=2"]),
        ("GRAY8", 101, ["samples=101", "line_footer=3", "format=u8"]),
    ],
)
def test_a_camera_through_gstreamer(start_recipe, folder, pixels, width, frame):
    if not shutil.which("gst-launch-1.0"):
        pytest.skip("extra: GStreamer is not installed")
    heading = "A GigE Vision camera"
    assignments = [f"frame.{each}" for each in frame]
    daemon, client = start_recipe(heading, f"source.url={FREE_PORT}", *assignments)
    command = blocks(heading, "sh")[0]
    for old, new in {
        "aravissrc": "videotestsrc pattern=snow num-buffers=2",
        "GRAY16_LE,width=2048": f"{pixels},width={width}",
        "! tcpclientsink": "! tee name=both ! queue ! filesink location=seen both. ! tcpclientsink",
        "5550": daemon.address("source.url").split(":")[1],
    }.items():
        assert old in command
        command = command.replace(old, new)
    subprocess.run(shlex.split(command), cwd=folder, check=True, timeout=TIMEOUT)

    rows = np.fromfile(folder / "seen", "u1" if pixels == "GRAY8" else "<u2").reshape(2, 500, -1)
    for picture in rows[..., :width]:
        assert_exact(client.receive()[1], picture)
