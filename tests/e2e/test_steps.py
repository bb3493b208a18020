"""Each way to spell a step, and curve files."""

import numpy as np
import pytest

from arithmetic import assert_close, expected, orders, polynomial, random_frames, sharpness

N = 416
FRAME = random_frames(1, 6, N)[0]
CURVE = np.random.default_rng(1).uniform(1, N - 1, N)
WAVELENGTHS = np.linspace(800, 900, N)
BY_FILE = {"file": "curve"}


def even_in_wavenumber(wavelengths):
    """Where the pixels' wavenumbers, joined by straight lines, take even steps."""
    k = 1 / wavelengths
    order = np.argsort(k)
    return np.interp(np.linspace(k[0], k[-1], len(k)), k[order], order)


@pytest.mark.parametrize(
    ("step", "curve", "reference"),
    [
        ({"background": BY_FILE}, CURVE, {"background": CURVE}),
        ({"background": "line_mean"}, CURVE, {"background": FRAME.mean(axis=1, keepdims=True)}),
        ({"background": "frame_mean"}, CURVE, {"background": FRAME.mean(axis=0)}),
        ({"resample": {"positions": "curve"}}, CURVE, {"positions": CURVE}),
        (
            {"resample": {"polynomial": [-3, 400, 30], "interpolation": "Linear"}},
            CURVE,
            {"positions": polynomial([-3, 400, 30], N), "cubic": False},
        ),
        *(
            ({"resample": {"wavelengths": "curve"}}, way, {"positions": even_in_wavenumber(way)})
            for way in (WAVELENGTHS, WAVELENGTHS[::-1])
        ),
        (
            {"resample": {"wavenumbers": "curve"}},
            2 * np.pi / WAVELENGTHS,
            {"positions": even_in_wavenumber(WAVELENGTHS)},
        ),
        (
            {"resample": {"wavelength_polynomial": [790, 0.3, -1e-4]}},
            CURVE,
            {"positions": even_in_wavenumber(np.polyval([-1e-4, 0.3, 790], np.arange(N)))},
        ),
        ({"window": BY_FILE}, CURVE, {"window": CURVE}),
        ({"dispersion": BY_FILE}, CURVE, {"phase": CURVE}),
        ({"dispersion": {"a2": 1e-4, "a3": -2e-7}}, CURVE, {"phase": orders(1e-4, -2e-7, N)}),
        ({"dispersion": {"a3": 3e-7}}, CURVE, {"phase": orders(0, 3e-7, N)}),
        ({"dispersion": {"polynomial": [1, 9, -40]}}, CURVE, {"phase": polynomial([1, 9, -40], N)}),
    ],
)
def test_each_step(offline, folder, engine, step, curve, reference):
    FRAME.tofile(folder / "in.raw")
    np.savetxt(folder / "curve", curve)
    result = offline(frame={"lines": 6, "samples": N}, pipeline={**engine, **step, "fft_size": 512})
    assert_close(result[0], expected(FRAME, size=512, **reference), 1e-5)


@pytest.mark.parametrize(
    ("name", "shift", "data", "values"),
    [
        ("u8", 1, "ff 02", [127, 1]),
        ("u16le", 4, "f0 ff 10 00", [4095, 1]),
        ("u16be", 0, "ab cd 00 01", [0xABCD, 1]),
        ("i16le", 4, "ef ff 30 00", [-2, 3]),
        ("i16be", 0, "ff fe 01 00", [-2, 256]),
        ("f32le", 0, "00 00 c0 bf 00 00 80 40", [-1.5, 4]),
        ("mono12p", 0, "bc 3a 12", [0xABC, 0x123]),
        ("mono12packed", 0, "ab 3c 12", [0xABC, 0x123]),
        ("i8", 1, "fd 7f", [-2, 63]),
        ("u32le", 4, "f0 ff ff ff 00 00 00 80", [2**28 - 1, 2**27]),
        ("i32le", 8, "00 00 00 80 00 00 00 40", [-(2**23), 2**22]),
        ("mono10p", 0, "ff 07 00 60 55", [1023, 1, 512, 341]),
        ("ci8", 0, "01 fe 03 07", [1 - 2j, 3 + 7j]),
        ("cu16le", 4, "f0 ff 00 00 00 80 f0 7f", [2047.5 - 2047.5j, 0.5 - 0.5j]),
        ("ci16be", 0, "00 01 ff fe 00 03 00 07", [1 - 2j, 3 + 7j]),
        ("cf32le", 0, "00 00 c0 bf 00 00 80 40 00 00 80 3f 00 00 00 00", [-1.5 + 4j, 1]),
        ("ci16le_iiqq", 0, "01 00 03 00 fe ff 07 00", [1 - 2j, 3 + 7j]),
        ("ci16le", 0, "01 00 fe ff 03 00 07 00", [1 - 2j, 3 + 7j]),
    ],
)
def test_each_format(offline, folder, engine, name, shift, data, values):
    (folder / "in.raw").write_bytes(bytes.fromhex(data))
    result = offline(
        frame={"lines": 1, "samples": len(values), "format": name, "shift": shift},
        pipeline={**engine, "window": "none", "fft_size": 512},
    )
    assert_close(result[0, 0], np.abs(np.fft.fft(values, 512)))


@pytest.mark.parametrize(
    "name", ["u8", "u16be", "i16le", "i32be", "f32le", "f64be", "mono12p", "mono12packed"]
)
def test_the_simulator_speaks_each_format(start, name):
    def first_frame(**frame):
        sim = {"url": "sim:", "rate": 1e-3}
        publish = [{"url": "file:{time}.npy"}]
        daemon = start(frame=frame, source=sim, publish=publish, control="control")
        daemon.wait_for_metric("client_frames_sent_total", 1)
        path = daemon.order("status")["publishers"][0]["path"]
        daemon.stop()
        return np.load(path)

    scale, bound = (16, 0.01) if name == "u8" else (1, 1e-6)
    assert_close(first_frame(format=name) * scale, first_frame(), bound)


@pytest.mark.parametrize("dtype", ["<f4", ">f8", "<i8", "u1", ">u2", "<i4"])
@pytest.mark.parametrize("shape", [(64,), (64, 1), (1, 64)])
def test_a_curve_saved_by_numpy(offline, folder, dtype, shape):
    frame = random_frames(1)[0]
    frame.tofile(folder / "in.raw")
    window = np.arange(64) * 3
    np.save(folder / "w.npy", window.astype(dtype).reshape(shape))
    assert_close(offline(pipeline={"window": {"file": "w.npy"}})[0], expected(frame, window))


@pytest.mark.parametrize(
    ("key", "content", "cause"),
    [
        ("background.file", np.ones(62), "62 values, but frame.samples is 64"),
        ("background.file", np.r_[np.ones(63), np.nan], "sample 63 is NaN"),
        ("background.file", np.ones((2, 32)), "(2, 32)"),
        ("background.file", np.ones(64, complex), "<c16"),
        ("background.file", np.full(64, "ab"), "<U2"),
        ("background.file", "0,5\n" * 64, "decimal comma"),
        ("background.file", None, "No such file"),
        ("background.file", " " * (2**24 + 1), "16.0 MiB"),
        ("dispersion.file", np.full(64, 1e39), "1e+39"),
        ("window.file", np.arange(64) // 64, "all zeros"),
        ("resample.positions", np.zeros(64), "all zeros"),
        ("resample.positions", np.linspace(800, 900, 64), "same sample"),
        ("resample.wavelengths", np.r_[1:33, 32:64], "not monotonic: samples 31 and 32"),
        ("resample.wavelengths", np.arange(64), "positive"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_check_names_a_bad_curve_and_the_cause(finish, folder, key, content, cause):
    name = "bad.npy" if isinstance(content, np.ndarray) else "bad.txt"
    if isinstance(content, str):
        (folder / name).write_text(content)
    elif content is not None:
        np.save(folder / name, content)
    result = finish("--check", "--set", f"pipeline.{key}={name}", process={"cwd": folder})
    assert result.returncode == 78
    assert all(part in result.stderr for part in (key, name, cause))


def test_a_measured_scan_sharpens_step_by_step(offline, engine, measured):
    source = {"url": f"file:{measured}/oct/LP01_shift.raw", "offset": 51752}
    pipeline = dict(engine)
    for step, figure in [
        ({}, 0.0118),
        ({"background": {"file": f"{measured}/oct/background.txt"}}, 0.0314),
        ({"resample": {"positions": f"{measured}/oct/positions.txt"}}, 0.1158),
        ({"dispersion": {"a2": 1.77e-5, "a3": -1.43e-8}}, 0.1324),
        ({"dispersion": {"a2": -1.77e-5, "a3": 1.43e-8}}, 0.0906),
    ]:
        pipeline.update(step)
        frame = {"lines": 1024, "samples": 1024}
        result = offline(frame=frame, source=source, pipeline=pipeline, output={"bins": "half"})
        assert sharpness(result[0]) == pytest.approx(figure, abs=5e-5)


def test_half_precision_keeps_a_measured_scans_sharpness_and_noise_floor(offline, gpu, measured):
    def picture(precision):
        return offline(
            frame={"lines": 1024, "samples": 1024},
            source={"url": f"file:{measured}/oct/LP01_shift.raw", "offset": 51752},
            pipeline={
                "backend": "cuda",
                "precision": precision,
                "background": {"file": f"{measured}/oct/background.txt"},
                "resample": {"positions": f"{measured}/oct/positions.txt"},
                "dispersion": {"a2": 1.77e-5, "a3": -1.43e-8},
            },
            output={"bins": "half"},
        )[0]

    single, half = picture("single"), picture("half")
    assert not np.array_equal(half, single)
    assert_close(half, single, 3e-3)
    assert sharpness(half) == pytest.approx(0.1324, abs=1e-4)
    assert 20 * np.log10(np.median(half) / np.median(single)) == pytest.approx(0, abs=0.01)


def test_measured_chirps_show_the_moving_target(offline, engine, measured):
    result = offline(
        frame={"lines": 128, "samples": 128, "format": "ci16le"},
        source={"url": f"file:{measured}/radar/chirps_128x128.ci16le"},
        pipeline={**engine, "background": "frame_mean"},
    )
    assert result[0].mean(axis=0).argmax() == 41
