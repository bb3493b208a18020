"""VITA 49's packets, under the manual's recipe for DIFI. Each sample holds its own number."""

import struct

import numpy as np
import pytest
import scipy.signal
import yaml

from manual import blocks_under
from programs import run, until

UDP = "udp://127.0.0.1:0"
[RECIPE] = map(yaml.safe_load, blocks_under("radio-and-radar.md", "VITA 49 and DIFI", "yaml"))
RATE = 2_000_000
PACKET, FRAME = 25, 64  # in samples
START = 1_800_000_000 * RATE - 1000  # The second changes within each test.
CONTEXT = struct.pack(">BBH", 0x49, 0x60, 27) + bytes(104)
VERSION = struct.pack(">BBH", 0x59, 0x60, 11) + bytes(40)


def packet(index, payload=None, stream=0, in_samples=False, samples=PACKET):
    if payload is None:
        payload = np.arange(index * samples, (index + 1) * samples, dtype=">u4").tobytes()
    seconds, fraction = divmod(START + index * samples, RATE)
    if not in_samples:
        fraction *= 10**12 // RATE
    flags = (0x50 if in_samples else 0x60) | index % 16
    words = 7 + len(payload) // 4
    return (
        struct.pack(">BBHIQIQ", 0x18, flags, words, stream, 0x6A621E << 32, seconds, fraction)
        + payload
    )


class Link:
    """Sends packets to a daemon, and gives the number of each sample in its frames."""

    def __init__(self, daemon):
        self.daemon, self.client, self.sender = daemon, daemon.client(), daemon.sender()

    def send(self, packets):
        with self.daemon.frozen():  # A delay of this process must not look like the sender's.
            self.sender.send_each(packets)

    def frames_until(self, sample):
        """Checks that neither a frame nor two that claim to be neighbours hide a gap."""
        frames, last = [], None
        while not frames or frames[-1][-1] < sample:
            header, values = self.client.receive()
            numbers = np.frombuffer(values, ">u4").astype(int)
            assert (np.diff(numbers) == 1).all(), numbers
            if last == (header.stream_id, header.sequence - 1):
                assert numbers[0] == frames[-1][-1] + 1
            last = header.stream_id, header.sequence
            frames.append(numbers)
        return frames


@pytest.fixture
def link(start):
    def connect(source=None, **datagram):
        frame = {**RECIPE["frame"], "lines": 1, "samples": FRAME}
        datagram = {**RECIPE["source"]["datagram"], **datagram}
        return Link(
            start(
                frame=frame,
                source={"url": UDP, "datagram": datagram, **(source or {})},
                output={"bins": "centred"},
                pipeline={"slots": 256},
                publish=[{"data": "spectra", "queue": 256}],
            )
        )

    return connect


def firsts(frames):
    return [frame[0] for frame in frames]


def test_the_recipe_gives_welchs_density_of_a_stream_joined_anywhere(start, folder):
    (folder / "mine.yaml").write_text(
        blocks_under("radio-and-radar.md", "VITA 49 and DIFI", "yaml")[0]
    )
    changes = [f"source.url={UDP}", "publish[0].url=tcp://127.0.0.1:0", "http=127.0.0.1:0"]
    changes += ["frame.lines=4", "pipeline.backend=cpu"]
    daemon = start([f"--set={change}" for change in changes], settings=folder / "mine.yaml")
    client = daemon.client()
    codes = np.random.default_rng(0).integers(-9000, 9000, (12, 360, 2)).astype(">i2")
    packets = [packet(11 + i, each.tobytes(), samples=360) for i, each in enumerate(codes)]
    with daemon.frozen():
        daemon.sender().send_each([CONTEXT, *packets[:5], VERSION, CONTEXT, *packets[5:]])
    signal = codes.reshape(-1, 2)[:4096] @ [1, 1j] / 32768
    _, density = scipy.signal.welch(
        signal, RATE, nperseg=1024, detrend=False, return_onesided=False
    )
    assert client.receive()[1][0] == pytest.approx(
        10 * np.log10(np.fft.fftshift(density)), abs=1e-3
    )
    assert daemon.metric("datagrams_passed_over_total") == 3
    assert daemon.metric("frames_dropped_total") == 0 and "source.datagram" not in daemon.log


@pytest.mark.parametrize("first", [0, 1, 13])
def test_a_stream_is_joined_anywhere_and_other_packets_are_counted_apart(link, first):
    difi = link(timestamp="none", footer=4)
    packets = [packet(first + index) + b"tail" for index in range(40)]
    difi.send([CONTEXT, *packets[:20], VERSION, b"\x49", *packets[20:]])
    frames = difi.frames_until((first + 38) * PACKET)
    assert firsts(frames) == [first * PACKET + FRAME * n for n in range(15)]
    assert difi.daemon.metric("datagrams_passed_over_total") == 3
    assert difi.daemon.metric("frames_dropped_total") == 0 and "wrapped" not in difi.daemon.log


def test_a_second_match_chooses_one_of_two_streams(link):
    difi = link(match=[RECIPE["source"]["datagram"]["match"], {"at": 7, "value": "0x02"}])
    difi.send(
        packet(index + 1000 * stream, stream=stream) for index in range(8) for stream in (1, 2)
    )
    assert firsts(difi.frames_until(50_150)) == [50_000, 50_064, 50_128]
    assert difi.daemon.metric("datagrams_passed_over_total") == 8


def troubled(seed, losses):
    """The packets that a bad link delivers, in their order. It begins and ends well."""
    random, order, index = np.random.default_rng(seed), list(range(4)), 4
    for lost in losses:
        index += lost
        stretch = list(range(index, index + 8))
        index += 8
        at = random.integers(1, 6)
        if random.random() < 0.5:
            stretch[at], stretch[at + 1] = stretch[at + 1], stretch[at]
        if random.random() < 0.3:
            stretch.insert(at, stretch[at])
        order += stretch
    return [*order, *range(index, index + 16)]


@pytest.mark.parametrize("in_samples", [False, True])
def test_with_time_stamps_exactly_the_whole_frames_come(link, in_samples):
    difi, order = link(), troubled(1, [1, 16, 0, 15, 32, 8, 13, 17, 160])
    difi.send(packet(index, in_samples=in_samples) for index in order)
    whole = [
        first
        for first in range(0, order[-1] * PACKET, FRAME)
        if {sample // PACKET for sample in range(first, first + FRAME)} <= set(order)
    ]
    assert firsts(difi.frames_until(whole[-1])) == whole
    assert difi.daemon.metric("frames_dropped_total") == whole[-1] // FRAME + 1 - len(whole)


@pytest.mark.parametrize("losses", [range(1, 9), range(9, 16), range(25, 32)], ids=str)
def test_without_time_stamps_no_frame_spans_a_gap_that_the_count_shows(link, losses):
    difi, order = link(timestamp="none"), troubled(losses[0], losses)
    difi.send(map(packet, order))
    assert len(difi.frames_until((order[-1] - 3) * PACKET)) > 3


def test_a_piece_after_a_long_loss_does_not_fill_an_earlier_gap(link):
    difi = link(timestamp="none")
    difi.send(map(packet, [*range(5), 6, 7, *range(21, 40)]))  # 21 has the count of 5.
    assert firsts(difi.frames_until(36 * PACKET))[0] == 0


@pytest.mark.native
def test_sixteen_that_overflow_the_buffer_are_seen(link):
    difi = link({"receive_buffer": 65536}, timestamp="none")
    daemon, sent = difi.daemon, 500
    difi.send(map(packet, range(sent)))
    lost = int(until(lambda: daemon.metric("datagrams_discarded_total")))
    resume = sent + -lost % 16  # The count then seems to follow on.
    difi.send(map(packet, range(resume, resume + 20)))
    difi.frames_until((resume + 16) * PACKET)
    assert daemon.metric("frames_dropped_total") > 0


def test_a_pause_begins_a_new_stream_whatever_the_count(link):
    difi = link(timestamp="none")
    difi.send([*map(packet, range(6)), b"", *map(packet, range(22, 28))])  # b"" stands for silence.
    assert firsts(difi.frames_until(650)) == [0, 64, 550, 614]


def test_a_clock_that_is_set_back_begins_a_new_stream(link):
    difi = link()
    difi.send(map(packet, [*range(1600, 1606), *range(6, 12)]))
    assert firsts(difi.frames_until(40_100)) == [40_000, 40_064]
    assert firsts(difi.frames_until(250)) == [150, 214]


def test_samples_that_the_sender_skips_begin_a_new_stream(link):
    difi = link()
    later = [bytearray(packet(index)) for index in range(11, 17)]
    for count, one in enumerate(later, 6):
        one[1] = one[1] & 0xF0 | count
    difi.send([*map(packet, range(6)), *map(bytes, later)])
    assert firsts(difi.frames_until(400)) == [0, 64, 275, 339]


@pytest.mark.native
def test_with_no_counter_no_frame_spans_an_overflow_of_the_buffer(link):
    difi = link({"receive_buffer": 65536}, timestamp="none", counter="none")
    difi.send(map(packet, range(500)))
    until(lambda: difi.daemon.metric("datagrams_discarded_total"))
    difi.send(map(packet, range(500, 520)))
    assert 500 * PACKET in firsts(difi.frames_until(516 * PACKET))


def test_a_count_in_the_high_bits_places_frames_of_their_own(start):
    counter = {"bytes": 2, "order": "big", "mask": "0x7c0", "counts": "datagrams"}
    source = {"url": UDP, "datagram": {"header": 2, "counter": counter}}
    frame = {"lines": 1, "samples": FRAME, "format": "ci16be"}
    framed = Link(start(frame=frame, source=source, publish=[{"data": "spectra", "queue": 50}]))
    framed.send(
        struct.pack(">H", 0xF83F | index % 32 << 6) + packet(index)[28:]
        for index in range(40)
        if index != 33
    )
    assert firsts(framed.frames_until(900)) == [FRAME * n for n in [*range(12), 14]]
    assert "If the counter has wrapped" in framed.daemon.log


def test_a_packet_with_no_time_stamp_names_the_key(link):
    difi = link()
    difi.send([b"\x18\x40" + packet(0)[2:]])
    difi.daemon.wait_for_metric("frames_dropped_total", 1, "malformed")
    difi.daemon.wait_for_log("source.datagram.timestamp")


@pytest.mark.parametrize(
    ("change", "texts"),
    [
        ("counter.mask=0x5", ["counter.mask", "neighbouring bits"]),
        ("counter.mask=0x100", ["counter.mask", "counter.bytes"]),
        ("counter.mask=0", ["counter.mask"]),
        ("counter.mask=0xg", ["counter.mask", "0xg"]),
        ("counter.first=16", ["counter.first", "15"]),
        ("counter.mask=all", ["datagram.timestamp", "datagram.counter"]),
        ("match.value=0x11", ["match.value", "match.mask"]),
        ("match.mask=0x100", ["match.mask", "255"]),
        ("match.at=28", ["match.at", "datagram.header"]),
        ("footer=65500", ["datagram.footer", "datagram.header"]),
    ],
)
def test_what_makes_no_sense_is_refused(finish, change, texts):
    sections = {"frame": RECIPE["frame"], "source": RECIPE["source"]}
    result = finish("--check", f"--set=source.datagram.{change}", **sections)
    assert result.returncode == 78 and all(text in result.stderr for text in texts), result.stderr


def test_time_stamps_need_a_sample_rate(finish):
    result = finish("--check", source=RECIPE["source"])
    assert result.returncode == 78 and "timestamp: it needs frame.sample_rate" in result.stderr


def test_printed_settings_read_back(finish, folder):
    printed = finish("--print-config", frame=RECIPE["frame"], source=RECIPE["source"]).stdout
    (folder / "again.yaml").write_text(printed)
    assert run("spectrad", "--print-config", "-c", folder / "again.yaml").stdout == printed != ""
