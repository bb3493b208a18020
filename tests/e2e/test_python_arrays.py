"""spectrad.Pipeline takes ordinary arrays: as its first frame, as volumes and as curves."""

import tempfile
import warnings

import numpy as np
import pytest

import spectrad
from arithmetic import assert_close, assert_exact, expected, random_frames
from manual import blocks_under
from output_model import Model
from scans import names_of
from test_python_pipeline import CPU, SCAN, SCAN_FRAMES, package  # noqa: F401

pytestmark = [pytest.mark.native, pytest.mark.usefixtures("library")]

FRAMES = random_frames(6, 5, 256)
FRAME = FRAMES[0]
VOLUME = FRAMES.reshape(2, 3, 5, 256)
PAIRS = FRAME.view("i2").reshape(5, 128, 2)
IQ = PAIRS[..., 0] + 1j * PAIRS[..., 1]
RAMP = np.linspace(0.5, 2, 256)


def pipeline_with(steps=(), **sections):
    return spectrad.Pipeline({"pipeline": {**CPU, **dict(steps)}, **sections})


def assert_volume(results, frames):
    assert results.shape == frames.shape
    for index in np.ndindex(frames.shape[:-2]):
        assert_exact(results[index], frames[index])


@pytest.mark.parametrize(
    "given, taken",
    [
        *[(same, same) for same in ("u1", "i1", "u2", "i2", "u4", "i4", "f4", "c8")],
        *[(other, "f4") for other in ("f8", ">f8", "f2", "i8", "u8")],
        (">u2", "u2"),
        ("c16", "c8"),
    ],
)
def test_the_first_array_gives_shape_and_type(given, taken):
    pipeline, frame = pipeline_with(), FRAME % 128
    assert_exact(pipeline(frame.astype(given)), frame)
    assert pipeline.spectra_spec == ((5, 256), np.dtype(taken))
    with pytest.raises(ValueError, match=r"shape \(4, 256\), but must have \(5, 256\)"):
        pipeline(frame[1:].astype(given))


@pytest.mark.parametrize(
    "frame, array, samples",
    [
        ({}, FRAME[0], FRAME[:1]),
        ({}, IQ, IQ),
        ({"samples": 256}, FRAME.ravel(), FRAME),
        ({"lines": 5}, FRAME, FRAME),
        ({"format": "ci16_le"}, PAIRS, IQ),
        ({"format": "ci16le"}, PAIRS[0], IQ[:1]),
        ({"format": "f32le"}, FRAME, FRAME),
        ({"format": "u16le"}, FRAME.view("u1"), FRAME),
        ({"channels": 2, "channel": 1}, FRAME / 2, FRAME[:, 1::2] / 2),
        ({"line_header": 6, "line_footer": 2}, FRAME, FRAME[:, 3:-1]),
        ({"lines": 4, "samples": 256, "header": 1024}, FRAME.ravel() / 2, FRAME[1:] / 2),
        ({"lines": 5, "samples": 256}, FRAME.view("u1"), FRAME),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_the_array_gives_only_what_the_settings_leave_out(frame, array, samples):
    assert_exact(pipeline_with(frame=frame)(array), samples)


def test_settings_as_text_leave_keys_out_too():
    assert_exact(spectrad.Pipeline("frame:\npipeline: {backend: cpu}")(FRAME), FRAME)


def test_bytes_that_fit_the_defaults_are_read_by_them():
    frame = random_frames(1, 1000, 2048)[0]
    assert_exact(pipeline_with()(frame.view("u1")), frame)


@pytest.mark.parametrize("spec", ["spectra_spec", "result_spec", "result_specs"])
def test_reading_a_spec_fixes_the_defaults(spec):
    pipeline = pipeline_with()
    getattr(pipeline, spec)
    with pytest.raises(ValueError, match=r"must have \(1000, 2048\)"):
        pipeline(FRAME)


def test_neither_a_look_nor_a_refused_array_decides_the_frame():
    pipeline = pipeline_with()
    assert pipeline.device is None and pipeline.engine and "first array" in repr(pipeline)
    for arguments, error, words in [
        ([PAIRS], ValueError, "I and Q, say so in frame.format"),
        ([FRAME[:, :1]], ValueError, "the first array: frame.samples: expected"),
        ([FRAME[:0]], ValueError, "the first array: frame.lines: expected"),
        ([np.array(3)], ValueError, "no axis"),
        ([FRAME > 0], TypeError, "holds bool"),
        ([FRAME[:2], np.empty(3, "f4")], ValueError, "out has shape"),
    ]:
        with pytest.raises(error, match=words):
            pipeline(*arguments)
    assert_exact(pipeline(FRAME), FRAME)


def test_no_array_loses_its_fractions_or_its_imaginary_part():
    for first, later in [(FRAME, FRAME / 2), (FRAME / 2, FRAME * 1j)]:
        pipeline = pipeline_with()
        pipeline(first)
        with pytest.raises(TypeError, match=f"holds {later.dtype}.*the first array"):
            pipeline(later)


def test_only_what_another_frame_could_mend_waits_for_the_first_array():
    for steps in ({"windw": "hann"}, {"window": "han"}, {"window": {"file": "/nowhere.txt"}}):
        with pytest.raises(ValueError, match="pipeline.wind"):
            pipeline_with(steps)
    long = random_frames(1, 2, 4096)[0]
    assert_close(pipeline_with(output={"bins": [9, 3000]})(long), expected(long)[:, 9:3000])
    swapped = pipeline_with(frame={"swap_iq": True})
    with pytest.raises(ValueError, match="frame.swap_iq"):
        swapped(FRAME)
    assert_exact(swapped(IQ), IQ.imag + 1j * IQ.real)


def test_warnings_are_about_the_true_frame_and_come_once():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        pipeline_with({"resample": {"polynomial": [0, 255]}})(FRAME)
        pipeline = pipeline_with({"resample": {"polynomial": [100, 0.1]}})
    with pytest.warns(UserWarning, match="span about 0 to 255") as caught:
        pipeline(FRAME)
        pipeline(FRAME)
    assert [warning.filename for warning in caught] == [__file__]


def test_settings_mean_what_they_did_when_they_were_given(folder, monkeypatch):
    np.save(folder / "window.npy", RAMP)
    background = FRAME[0].copy()
    monkeypatch.chdir(folder)
    pipeline = pipeline_with({"window": {"file": "window.npy"}, "background": background})
    monkeypatch.chdir("/")
    background[:] = 0
    assert_close(pipeline(FRAME), np.abs(np.fft.fft((FRAME - FRAME[0].astype(float)) * RAMP)))


def test_leading_axes_are_frames(engine):
    pipeline = pipeline_with(engine)
    assert_volume(pipeline(VOLUME / 2), VOLUME / 2)
    assert_volume(pipeline(np.asfortranarray(FRAMES)), FRAMES)
    assert pipeline(FRAMES[:0]).shape == (0, 5, 256)
    out = np.zeros((3, 2, 5, 260), "f4").transpose(1, 0, 2, 3)[..., 2:258]
    assert pipeline(VOLUME, out) is out
    assert_volume(out, VOLUME)
    with pytest.raises(ValueError, match=r"out has shape \(5, 256\), but must have \(6, 5, 256\)"):
        pipeline(FRAMES, out[0, 0])


def check_scan(results):
    for name in names_of(SCAN):
        model = Model(SCAN, name)
        wanted = model.results(SCAN_FRAMES)
        assert len(results[name]) == len(wanted)
        for result, estimate in zip(results[name], wanted.values()):
            model.check(result, estimate)


def test_a_volume_gives_each_output_the_results_that_it_completes(engine):
    pipeline = spectrad.Pipeline({**SCAN, "frame": {"format": "cu8"}, "pipeline": engine})
    frames = np.stack(SCAN_FRAMES)
    check_scan(pipeline.outputs(frames))
    shapes = {name: len(result) for name, result in pipeline.outputs(frames[:3]).items()}
    assert shapes == {"default": 1, "iq": 3, "speed": 3}
    with pytest.raises(ValueError, match="default combines frames"):
        pipeline(frames, np.empty((4, 6, 512), "f4"))


def test_a_number_and_a_tuning_from_before_the_first_array_count():
    scan = {"scan": {"repeats": 2}, "output": {"repeats": "mean"}}
    pipeline = pipeline_with(**scan)
    pipeline.set_frame_number(1)
    pipeline.retune({**scan, "pipeline": {**CPU, "window": RAMP}})
    assert pipeline(FRAMES[:2]) is None
    assert_close(pipeline(FRAMES[1]), np.abs(np.fft.fft(FRAMES[1] * RAMP)))


@pytest.mark.parametrize(
    "step, key, curve",
    [
        ("window", "file", RAMP),
        ("window", None, RAMP[:, None]),
        ("dispersion", None, RAMP.astype(">f4")),
        ("background", None, FRAME[0]),
        ("background", "recording", FRAMES),
        ("resample", "positions", 255 * np.linspace(0, 1, 256) ** 1.1),
        ("resample", "wavelengths", 800 * RAMP),
        ("resample", "wavenumbers", RAMP[::-1] ** 2),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_array_stands_for_a_file(folder, step, key, curve):
    np.save(folder / "curve.npy", curve)
    wanted = pipeline_with({step: {key or "file": folder / "curve.npy"}})(FRAME)
    steps = {step: {key: curve} if key else curve}
    assert np.array_equal(pipeline_with(steps)(FRAME), wanted)

    pipeline = pipeline_with()
    assert not np.array_equal(pipeline(FRAME), wanted)
    pipeline.retune({"pipeline": {**CPU, **steps}})
    assert np.array_equal(pipeline(FRAME), wanted)


def test_a_curve_may_be_as_long_as_a_line():
    line, window = random_frames(1, 1, 65536)[0], np.linspace(0.5, 2, 65536)
    assert_close(pipeline_with({"window": window})(line), np.abs(np.fft.fft(line * window)))


@pytest.mark.parametrize(
    "curve, words",
    [(RAMP[1:], "255 values, but frame.samples is 256"), (RAMP * np.nan, "NaN"), (FRAME, "shape")],
    ids=["short", "nan", "table"],
)
def test_a_wrong_curve_is_named_and_leaves_no_file(folder, monkeypatch, curve, words):
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    with pytest.raises(ValueError, match=f"pipeline.window.file: the array.*{words}"):
        pipeline_with({"window": curve})(FRAME)
    assert not list(folder.iterdir())


def test_the_manuals_examples():
    names = {}
    for block in blocks_under("python.md", "The pipeline without a daemon", "python"):
        exec(block, names)
    assert names["volume"].shape == (8, 500, 512)


def test_gpu_arrays_are_first_frames_volumes_and_curves_too(package):  # noqa: F811
    cuda = {"backend": "cuda"}
    with package.side_stream():
        doubles = package.to_gpu(VOLUME / 2)
        results = pipeline_with(cuda)(doubles)
        assert type(results) is type(doubles)
        assert_volume(package.to_host(results), VOLUME / 2)

        result = pipeline_with({**cuda, "window": package.to_gpu(RAMP)})(doubles[0, 0])
        assert_close(package.to_host(result), np.abs(np.fft.fft(FRAME / 2 * RAMP)))

        scan = spectrad.Pipeline({**SCAN, "pipeline": cuda})
        results = scan.outputs(package.to_gpu(np.stack(SCAN_FRAMES)))
        check_scan({name: package.to_host(result) for name, result in results.items()})


def test_a_sender_takes_doubles_only_under_their_own_format():
    assert bytes(spectrad.pack(FRAME / 2, 0, format="f64le")[1]) == (FRAME / 2).tobytes()
    for format in (None, "f32le"):
        with pytest.raises(TypeError, match="float64"):
            spectrad.pack(FRAME / 2, 0, format=format)


def test_an_axis_of_channels_is_not_taken_for_lines():
    with pytest.raises(ValueError, match=r"could be lines or frame\.channels"):
        pipeline_with(frame={"channels": 2})(FRAMES[:, :2])
    pipeline = pipeline_with(frame={"channels": 2, "channel": 1, "samples": 128})
    assert_exact(pipeline(FRAME[:2]), FRAME[:2, 1::2])
