"""Segments, density and the second FFT, against SciPy and NumPy."""

import json

import numpy as np
import pytest
import scipy.signal

import spectrad
from arithmetic import assert_close
from array_files import save_sigmf, save_wav
from programs import printed_settings, run
from protocol import native
from test_control import CONTROL

RATE = 48_000


def noise(*shape):
    return np.random.default_rng(0).integers(-1000, 3000, shape).astype("<i2")


def complex_of(codes):
    return codes[..., 0] + 1j * codes[..., 1]


def test_the_density_of_several_frames_is_welchs(results_of, engine):
    signal = noise(5 * 6 * 256)
    [[density]] = results_of(
        signal,
        frame={"lines": 6, "samples": 256, "format": "i16le", "sample_rate": RATE},
        pipeline={**engine, "hop": 96, "background": "line_mean"},
        scan={"repeats": 5},
        output={"bins": [0, 129], "average": "all", "repeats": "mean", "density": True},
    )
    _, power = scipy.signal.welch(signal * 1.0, RATE, nperseg=256, noverlap=256 - 96)
    assert density**2 == pytest.approx(power, rel=1e-4)


@pytest.mark.parametrize("is_iq", [False, True])
def test_a_full_scale_tone_integrates_to_one_under_a_reference(results_of, is_iq):
    tone = 1000 * np.exp(0.7j * np.arange(8 * 256))
    [[density]] = results_of(
        tone.astype("<c8") if is_iq else tone.real.astype("<f4"),
        frame={
            "lines": 8,
            "samples": 256,
            "format": "cf32le" if is_iq else "f32le",
            "sample_rate": RATE,
        },
        pipeline={"backend": "cpu", "hop": 128},
        output={
            "bins": "full" if is_iq else "half",
            "average": "all",
            "density": True,
            "reference": 1000,
        },
    )
    assert (density**2).sum() * RATE / 256 == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize("from_file", [False, True])
def test_taps_weigh_a_segment_with_a_sinc_or_with_the_file_as_it_is(results_of, folder, from_file):
    signal = noise(4 * 2 * 32, 2)
    weights = scipy.signal.get_window("hann", 96) * np.sinc((np.arange(96) + 0.5) / 32 - 1.5)
    np.save(folder / "window.npy", weights)
    window = {"file": "window.npy"} if from_file else "hann"
    rows = results_of(
        signal,
        frame={"lines": 2, "samples": 32, "format": "ci16le"},
        pipeline={"backend": "cpu", "taps": 3, "window": window},
        output={"value": "complex"},
    ).reshape(8, 32)
    segments = np.array([complex_of(signal)[i : i + 96] for i in range(0, 6 * 32, 32)])
    assert np.isnan(rows[:2]).all()
    assert_close(rows[2:], np.fft.fft((segments * weights).reshape(6, 3, 32).sum(axis=1)))


def test_own_code_counts_a_segments_samples_and_rows(results_of, gpu):
    signal = noise(4 * 128, 2)
    code = "float2 sample(float2 x, At at) { return {x.x + at.index * at.line, x.y}; }"
    [rows] = results_of(
        signal,
        frame={"lines": 4, "samples": 128, "format": "ci16le"},
        pipeline={
            "backend": "cuda",
            "hop": 64,
            "taps": 2,
            "window": "none",
            "code": {"text": code},
        },
        output={"value": "complex"},
    )
    index = np.arange(256)
    segments = np.array([complex_of(signal)[(r - 3) * 64 + index] + index * r for r in range(3, 8)])
    weighted = segments * np.sinc((index + 0.5) / 128 - 1)
    assert_close(rows[3:], np.fft.fft(weighted.reshape(5, 2, 128).sum(axis=1)))


def test_a_map_comes_after_each_channels_own_fixed_pattern(results_of, engine):
    chirps = noise(12, 3, 128, 2)
    [maps] = results_of(
        chirps,
        frame={
            "lines": 12,
            "samples": 128,
            "format": "ci16le",
            "channels": 3,
            "interleave": "lines",
        },
        pipeline={**engine, "window": "none", "fixed_pattern": {"segments": 1}},
        output={
            "bins": [3, 40],
            "second_fft": {"window": "hamming", "size": 15},
            "value": "complex",
        },
    )
    ranges = np.fft.fft(complex_of(chirps)).transpose(1, 0, 2)[..., 3:40]
    moving = (ranges - ranges.mean(axis=1, keepdims=True)) * scipy.signal.get_window("hamming", 12)[
        :, None
    ]
    assert_close(
        maps, np.fft.fftshift(np.fft.fft(moving, 15, axis=1), axes=1).reshape(45, 37), 1e-5
    )


def test_the_most_channels_are_combined(results_of):
    signal = noise(65536, 8)
    [[mean]] = results_of(
        signal,
        frame={
            "lines": 1,
            "samples": 8,
            "format": "i16le",
            "channels": 65536,
            "interleave": "lines",
        },
        pipeline={"backend": "cpu", "window": "none"},
        output={"channels": "combined"},
    )
    assert_close(mean, np.sqrt((np.abs(np.fft.fft(signal)) ** 2).mean(axis=0)))


def test_a_measured_capture_has_its_density(results_of, measured, engine):
    [[density]] = results_of(
        measured / "radio/modes1.cu8",
        frame={"lines": 128, "samples": 1024, "format": "cu8", "sample_rate": 2e6},
        pipeline={**engine, "hop": 512},
        output={
            "bins": "centred",
            "average": "all",
            "density": True,
            "reference": 127.5,
            "scale": "db",
        },
    )
    assert density.argmax() - 512 == -34
    assert [density.max(), np.median(density)] == pytest.approx([-54.974, -79.096], abs=1e-3)


def test_measured_chirps_show_their_target_on_the_map(results_of, measured, engine):
    [levels] = results_of(
        measured / "radar/chirps_128x128.ci16le",
        frame={"lines": 128, "samples": 128, "format": "ci16le"},
        pipeline={**engine, "background": "frame_mean"},
        output={"second_fft": {"window": "hann"}},
    )
    assert np.unravel_index(levels.argmax(), levels.shape) == (64 - 8, 41)


def test_a_wav_gives_its_rate_and_as_many_lines_as_the_hop_allows(results_of, folder):
    signal = noise(11 * 64 + 5)
    save_wav(folder / "in.wav", signal)
    rate = float(
        printed_settings(f"--set=source.url=file:{folder}/in.wav", "--set=frame.samples=64")[
            "frame.sample_rate"
        ]
    )
    [[density]] = results_of(
        "in.wav",
        frame={"samples": 64},
        pipeline={"backend": "cpu", "hop": 48},
        output={"bins": [0, 33], "average": "all", "density": True},
    )
    _, power = scipy.signal.welch(
        signal[: 9 * 64] * 1.0, rate, nperseg=64, noverlap=16, detrend=False
    )
    assert density**2 == pytest.approx(power, rel=1e-4)


def test_sigmf_gives_its_rate_and_centre_and_refuses_others(folder):
    path = folder / "in.sigmf-meta"
    save_sigmf(path, bytes(8192), "ci16_le", [{"core:frequency": 1090e6}], sample_rate=2e6)
    source = f"--set=source.url=file:{path}"
    settings = printed_settings(source)
    assert float(settings["frame.sample_rate"]) == 2e6
    assert float(settings["frame.centre_frequency"]) == 1090e6
    result = run("spectrad", "--check", source, "--set=frame.sample_rate=1e6")
    assert result.returncode == 78
    assert "frame.sample_rate" in result.stderr and path.name in result.stderr


def test_no_segment_reaches_into_another_file(results_of, folder):
    for name, samples in [("a", 64), ("b", 70), ("c", 64)]:
        noise(samples).tofile(folder / f"{name}.raw")
    rows = results_of(
        "*.raw",
        frame={"lines": 2, "samples": 32, "format": "i16le", "sample_rate": RATE},
        pipeline={"backend": "cpu", "hop": 16},
    )
    assert np.isnan(rows[:, 0, 0]).tolist() == [True, True, True]


def test_what_files_have_left_over_costs_no_integration(results_of, folder):
    for name in "abc":
        noise(4 * 64 + 6).tofile(folder / f"{name}.raw")
    spectra = results_of(
        "*.raw",
        frame={"lines": 2, "samples": 32, "format": "i16le", "sample_rate": RATE},
        pipeline={"backend": "cpu", "hop": 16},
        scan={"repeats": 4},
        output={"average": "all", "repeats": "mean"},
    )
    assert len(spectra) == 3


def test_no_segment_reaches_over_a_gap_in_a_recordings_table(results_of, folder):
    rows = [
        f"{number},1,0,0,0,0,{sender},0,0" for number, sender in [(0, 7), (1, 7), (3, 7), (4, 8)]
    ]
    names = "sequence,generation,dropped,wall_ns,source_ns,tag,stream_id,volume,place"
    (folder / "in.raw.csv").write_text("\n".join([names, *rows, ""]))
    results = results_of(
        noise(4 * 64),
        frame={"lines": 2, "samples": 32, "format": "i16le"},
        pipeline={"backend": "cpu", "hop": 16},
    )
    assert np.isnan(results[:, 0, 0]).tolist() == [True, False, True, True]


def test_the_daemon_publishes_a_short_place_with_its_count(offline, folder):
    frames = noise(8, 4, 64).view("<u2")
    kept = [0, 1, 2, 4, 6]
    (folder / "in").write_bytes(b"".join(native(frames[i], sequence=i) for i in kept))
    results = offline(
        source={"url": "file:in", "framing": "native"},
        pipeline={"window": "none"},
        scan={"repeats": 4, "min_repeats": 2},
        output={"repeats": "mean"},
    )
    power = np.abs(np.fft.fft(frames)) ** 2
    assert_close(results, np.sqrt([power[:3].mean(axis=0), power[[4, 6]].mean(axis=0)]))
    assert spectrad.open(folder / "out.npy").table["sequence"].tolist() == [2, 6]


@pytest.mark.parametrize(
    "settings",
    [
        "pipeline.hop=48 frame.lines=1000",
        "pipeline.hop=1 frame.lines=1000",
        "pipeline.hop=512 frame.keep_samples=[0,1024]",
        "pipeline.hop=512 pipeline.background=frame_mean",
        "pipeline.taps=2 pipeline.resample={polynomial:[0,2047]}",
        "pipeline.taps=2 pipeline.dispersion={a2:1}",
        "pipeline.hop=512 pipeline.fixed_pattern={segments:2}",
        "pipeline.hop=512 scan.bidirectional=true",
        "pipeline.taps=2 scan.sinusoidal=true",
        "scan.min_repeats=3 scan.repeats=2",
        "scan.repeats=4 scan.min_repeats=3 output.repeats=deviation",
        "output.second_fft={size:999} frame.lines=1000",
        "output.second_fft={size:0} frame.lines=1",
        "output.second_fft={size:0} scan.sinusoidal=true",
        "output.second_fft={size:0} output.value=doppler",
        "output.second_fft={size:65536} frame.channels=4",
        "frame.sample_rate=1 output.second_fft={size:0} output.density=true",
        "frame.sample_rate=1 output.density=true output.value=complex",
        "frame.sample_rate=1 scan.repeats=2 output.density=true output.repeats=decorrelation",
        "output.density=true frame.sample_rate=none",
        "output.statistic=max output.value=phase",
        "frame.centre_frequency=1 frame.sample_rate=none",
    ],
)
def test_a_meaningless_combination_is_refused_by_its_last_two_keys(settings):
    changes = [change.replace(":", ": ") for change in settings.split()]
    result = run("spectrad", "--check", *(f"--set={change}" for change in changes))
    assert result.returncode == 78, result.stderr
    for change in changes[-2:]:
        assert change.split("=")[0] in result.stderr


@pytest.mark.native
def test_a_librarys_segments_go_on_until_a_number_is_skipped(library, engine):
    frames = noise(4, 2, 128)
    settings = {
        "frame": {"lines": 2, "samples": 128, "format": "i16le"},
        "pipeline": {**engine, "hop": 64, "window": "none"},
    }
    with spectrad.Pipeline(settings) as pipeline:
        first, second = pipeline(frames[0]), pipeline(frames[1])
        pipeline.set_frame_number(3)
        last = pipeline(frames[3])
    assert np.isnan(first[0]).all() and np.isnan(last[0]).all()
    assert_close(second[0], np.abs(np.fft.fft(frames.ravel()[192:320])))
    assert_close(last[1], np.abs(np.fft.fft(frames[3, 0])))


def test_tuning_keeps_the_stream_and_ends_a_short_place_under_its_own_settings(start):
    frames = noise(6, 4, 64).view("<u2")
    daemon = start(
        pipeline={"hop": 32, "window": "none"},
        scan={"repeats": 4, "min_repeats": 2},
        output={"average": "all", "repeats": "mean"},
        publish=[{"framing": "native"}],
        **CONTROL,
    )
    with daemon.client() as client, daemon.sender() as sender:
        sender.send(frames[:3].tobytes())
        daemon.wait_for_metric("frames_processed_total", 3)
        daemon.order("set", set=["output.scale=db"])
        refusal = daemon.ask("set", set=["pipeline.background=frame_mean"])
        sender.send(frames[3:].tobytes())
        before, linear = client.receive()
        daemon.begin_stop()
        after, levels = client.receive()
    assert "pipeline.hop" in refusal["error"]
    assert [(h.sequence, h.generation, h.scale) for h in (before, after)] == [(2, 1, 0), (5, 2, 1)]
    segments = [frames.ravel()[i : i + 64] for i in range(0, frames.size - 63, 32)]
    power = np.abs(np.fft.fft(segments)) ** 2
    assert_close(linear[0], np.sqrt(power[:23].mean(axis=0)))
    assert_close(levels[0], 10 * np.log10(power[31:].mean(axis=0)))


def test_a_pattern_of_files_with_different_rates_is_refused(folder):
    for name, rate in [("a", 1e6), ("b", 4e6)]:
        noise(64).tofile(folder / f"{name}.sigmf-data")
        meta = {"global": {"core:datatype": "ri16_le", "core:sample_rate": rate}}
        (folder / f"{name}.sigmf-meta").write_text(json.dumps(meta))
    result = run(
        "spectractl", "process", "*.sigmf-meta", "out.npy", "--set=frame.samples=32", cwd=folder
    )
    assert result.returncode == 78 and "b.sigmf-meta" in result.stderr


@pytest.mark.parametrize(
    "second", [{"core:frequency": 2e8}, {"core:global_index": 100}, {}], ids=str
)
def test_segments_do_not_join_captures_that_were_apart(folder, second):
    noise(128).tofile(folder / "in.sigmf-data")
    captures = [
        {"core:sample_start": 0, "core:frequency": 1e8},
        {"core:sample_start": 64, **second},
    ]
    meta = {"global": {"core:datatype": "ri16_le"}, "captures": captures}
    (folder / "in.sigmf-meta").write_text(json.dumps(meta))
    arguments = "in.sigmf-meta", "out.npy", "--set=frame.samples=32", "--set=pipeline.hop=16"
    result = run("spectractl", "process", *arguments, cwd=folder)
    assert result.returncode == (78 if second else 0), result.stderr
    assert ("pipeline.hop" in result.stderr) == bool(second)
