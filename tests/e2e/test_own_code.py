"""The user's own code in the GPU's kernel, from the daemon, the commands and Python."""

import json
import re

import numpy as np
import pytest
import scipy.signal

import spectrad
from arithmetic import assert_close, expected, polynomial, random_frames, transformed
from programs import ROOT, ctl, run, write_settings

pytestmark = [pytest.mark.native, pytest.mark.usefixtures("gpu")]

N = 128
SHAPE = {"lines": 4, "samples": N}
FRAME = random_frames(1, **SHAPE)[0]
INDEX = np.arange(N)
FLAT = np.linspace(0.5, 2, N)
MANUAL = (ROOT / "docs/processing.md").read_text().split("## Your own code")[1]
SOURCE = re.search(r"```cpp\n(.*?)```", MANUAL, re.S)[1]
BROKEN = "// A comment.\n\nfloat sample(float x, At at) { return x * unknown; }\n"
AT_LINE_3 = r"mine\.cuh[(:]3\b.*unknown"


@pytest.fixture
def steps(folder):
    """The manual's example."""
    (folder / "mine.cuh").write_text(SOURCE)
    np.savetxt(folder / "flat", FLAT)
    parameters = {"gain": 0.002, "flat": {"file": str(folder / "flat")}}
    return {"backend": "cuda", "code": {"file": str(folder / "mine.cuh"), "parameters": parameters}}


@pytest.fixture
def pipeline_of(library):
    return lambda steps, output=None, **frame: spectrad.Pipeline(
        {"frame": {**SHAPE, **frame}, "pipeline": {"backend": "cuda", **steps}, "output": output}
    )


def by_the_manual(gain=0.002, flat=FLAT):
    return expected(FRAME / flat) * np.exp(gain * INDEX)


def test_the_daemon_tunes_parameters_and_reloads_code(start, steps, folder):
    daemon = start(frame=SHAPE, pipeline=steps, control="control")
    client, sender = daemon.client(), daemon.sender()

    def check(reference):
        sender.send(FRAME)
        assert_close(client.receive()[1], reference, 1e-5)

    check(by_the_manual())
    np.savetxt(folder / "other", FLAT**2)
    changes = ["gain=-0.01", "flat.file=other"]
    daemon.order("set", set=[f"pipeline.code.parameters.{change}" for change in changes])
    check(by_the_manual(-0.01, FLAT**2))
    (folder / "mine.cuh").write_text(BROKEN)
    assert re.search(AT_LINE_3, daemon.ask("reload")["error"])
    check(by_the_manual(-0.01, FLAT**2))
    (folder / "mine.cuh").write_text("float sample(float x, At at) { return x * (at.line + 1); }")
    daemon.order("reload")
    check(expected(FRAME * np.arange(1, 5)[:, None]))


def test_code_that_does_not_compile_is_a_bad_setting(finish, steps, folder, pipeline_of):
    (folder / "mine.cuh").write_bytes(BROKEN.replace("\n", "\r\n").encode("utf-8-sig"))
    result = finish(frame=SHAPE, pipeline=steps)
    assert result.returncode == 78 and re.search(AT_LINE_3, result.stderr)
    with pytest.raises(ValueError, match=AT_LINE_3):
        pipeline_of(steps)
    doctor = run("spectractl", "doctor", "--config", folder / "settings.yaml")
    assert doctor.returncode == 69 and re.search(f"FAIL +code .*{AT_LINE_3}", doctor.stdout)


def test_replay_with_the_code_named_gives_the_same_bytes(finish, steps, folder):
    FRAME.tofile(folder / "in.raw")
    publish = [{"url": "file:spectra.npy", "data": "spectra"}, {"url": "file:live.npy"}]
    result = finish(frame=SHAPE, pipeline=steps, source={"url": "file:in.raw"}, publish=publish)
    assert result.returncode == 0, result.stderr
    (folder / "flat").unlink()
    named = f"--set=pipeline.code.file={folder}/mine.cuh"
    ctl("replay", folder / "spectra.npy", "--output", folder / "again.npy", named)
    assert_close(np.load(folder / "live.npy")[0], by_the_manual(), 1e-5)
    assert np.array_equal(np.load(folder / "again.npy"), np.load(folder / "live.npy"))


@pytest.mark.parametrize("kind", ["fused", "cufft"])
def test_each_function_runs_at_its_place_and_knows_where_it_is(pipeline_of, folder, kind):
    text = """
        constexpr float kStep = 0.25f;
        float weight(At at) { return 1 + kStep * at.line + at.channel + 0.01f * at.index; }
        float sample(float x, At at) { return x * weight(at); }
        float2 bin(float2 z, At at) { return {z.x * weight(at), z.y + curve[at.index]}; }
    """
    np.savetxt(folder / "curve", np.full(100, 1e5))
    code = {"text": text, "parameters": {"curve": {"file": str(folder / "curve")}}}
    steps = {"engine": kind, "background": "line_mean", "fft_size": N, "code": code}
    steps["resample"] = {"polynomial": [0, 90, 9]}
    layout = {"channels": 2, "channel": 1, "keep_lines": [1, 4], "keep_samples": [8, 108]}
    frame = random_frames(1, 4, 2 * N)[0]
    kept = frame[1:, 1::2][:, 8:108]

    weight = 2 + 0.25 * np.arange(3)[:, None] + 0.01 * INDEX
    samples = (kept - kept.mean(axis=1, keepdims=True)) * weight[:, :100]
    bins = transformed(samples, positions=polynomial([0, 90, 9], 100), size=N)
    reference = bins.real * weight + 1j * (bins.imag + 1e5 * (INDEX < 100))
    assert_close(pipeline_of(steps, {"value": "complex"}, **layout)(frame), reference, 1e-4)


def test_iq_samples_come_as_pairs(pipeline_of):
    text = "float2 sample(float2 x, At at) { return {x.x, balance * x.y}; }"
    codes = random_frames(1, 4, 2 * N)[0].view("<i2")
    steps = {"code": {"text": text, "parameters": {"balance": 0.5}}}
    balanced = (codes[:, ::2] + 0.5j * codes[:, 1::2]) * scipy.signal.get_window("hann", N)
    result = pipeline_of(steps, format="ci16le")(codes.reshape(4, N, 2))
    assert_close(result, np.abs(np.fft.fft(balanced)), 1e-5)


def test_python_tunes_parameters_and_code(pipeline_of, steps, folder):
    pipeline = pipeline_of(steps)

    def retune():
        pipeline.retune({"frame": SHAPE, "pipeline": steps})

    steps["code"]["parameters"]["gain"] = 0.01
    retune()
    assert_close(pipeline(FRAME), by_the_manual(0.01), 1e-5)
    (folder / "mine.cuh").write_text(BROKEN)
    with pytest.raises(ValueError, match=AT_LINE_3):
        retune()
    steps["code"]["parameters"]["unknown"] = 1
    with pytest.raises(ValueError, match="no such parameter"):
        retune()
    assert_close(pipeline(FRAME), by_the_manual(0.01), 1e-5)


def test_the_flat_field_example(pipeline_of, folder):
    np.savetxt(folder / "flat", np.where(INDEX == 60, 0, 900 * FLAT))
    parameters = {"flat": {"file": str(folder / "flat")}, "level": 900}
    code = {"file": str(ROOT / "config/flat-field.cuh"), "parameters": parameters}
    assert_close(pipeline_of({"code": code})(FRAME), expected(FRAME / FLAT * (INDEX != 60)), 1e-5)


def test_the_roll_off_example(offline, folder):
    FRAME.tofile(folder / "in.raw")
    parameters = {"depth_6db": 30, "max_gain": 10}
    code = {"file": str(ROOT / "config/roll-off.cuh"), "parameters": parameters}
    result = offline(
        frame=SHAPE, pipeline={"backend": "cuda", "code": code}, output={"bins": "half"}
    )
    gain = np.minimum(2 ** (INDEX / 30) ** 2, 10)
    assert_close(result[0], (expected(FRAME) * gain)[:, : N // 2], 1e-5)


def test_doctor_compiles_the_code_and_compares_the_job(steps, folder):
    outputs = {
        "picture": {"repeats": "mean", "project": "mean", "scale": "db"},
        "flow": {"value": "doppler", "type": "u8"},
    }
    scan = {"repeats": 2, "places": 3, "offset": -5}
    settings = write_settings(folder, frame=SHAPE, pipeline=steps, scan=scan, outputs=outputs)
    report = run("spectractl", "doctor", "--config", settings).stdout
    assert re.search(r"^ok +code .*mine.cuh compiles", report, re.M), report
    difference = re.search(r"^ok +job .*without their code.* by (\S+)$", report, re.M)
    assert difference and 0 < float(difference[1]) < 1e-4, report


def test_doctor_only_warns_of_angles_that_half_precision_drowns():
    keys = ["frame={lines: 18, samples: 256}", "pipeline.precision=half"]
    keys.append("output={bins: [20, 100], value: phase}")
    report = run("spectractl", "doctor", *(f"--set={key}" for key in keys)).stdout
    assert re.search(r"^WARN +job .*\n.*pipeline.precision=single", report, re.M), report


@pytest.mark.slow
def test_bench_times_each_job_beside_its_floor():
    results = json.loads(ctl("bench", "jobs", "--quick", "--json").stdout).get("results")
    if not results:
        pytest.skip("gpu: the benchmark needs a real one")
    jobs = results["jobs_whole_gpu"]
    checked = [name for name, timing in jobs.items() if "error" in timing]
    assert len(checked) == 19 and "imaging, own code" in checked
    assert all({f"{name}, floor", f"{name}, cufft engine"} <= set(jobs) for name in checked)
    assert set(results["compiling"]) == {"compiled", "from the cache"}
