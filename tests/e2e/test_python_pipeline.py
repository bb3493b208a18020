"""spectrad.Pipeline, and the C++ example that runs the pipeline on its own stream."""

import concurrent.futures
import copy
import json
import multiprocessing

import numpy as np
import pytest

import spectrad
from arithmetic import assert_close, assert_exact, expected, orders, random_frames
from output_model import Model
from programs import run
from protocol import TIMEOUT
from scans import names_of, noise

# The library is loaded into this very process.
pytestmark = [pytest.mark.native, pytest.mark.usefixtures("library")]

FRAME = random_frames(1, 6, 512)[0]
CPU = {"backend": "cpu"}


def settings(pipeline=CPU, output=None, **frame):
    return {"frame": {"lines": 6, "samples": 512, **frame}, "pipeline": pipeline, "output": output}


def test_numpy_in_gives_numpy_out(engine):
    pipeline = spectrad.Pipeline(settings(engine))
    assert pipeline.device == (None if engine == CPU else 0)
    assert pipeline.spectra_spec == ((6, 512), np.uint16)
    assert pipeline.result_spec == ((6, 512), np.float32)
    first = pipeline(FRAME)
    assert_exact(pipeline(FRAME[::-1]), FRAME[::-1])
    assert_exact(first, FRAME)  # A later call leaves the first result alone.
    assert_exact(pipeline(np.asfortranarray(FRAME).astype(">u2")), FRAME)
    assert_exact(pipeline(FRAME.view("u1")), FRAME)
    out = np.zeros((6, 520), "f4")[:, 3:515]
    assert pipeline(FRAME, out=out) is out
    assert_exact(out, FRAME)


def test_a_likely_mistake_in_the_settings_is_a_warning():
    with pytest.warns(UserWarning, match="from 100 to .*wavelength_polynomial"):
        pipeline = spectrad.Pipeline(settings({**CPU, "resample": {"polynomial": [100, 0.1]}}))
    with pytest.warns(UserWarning, match="from 200 to"):
        pipeline.retune(settings({**CPU, "resample": {"polynomial": [200, 0.1]}}))


def test_settings_are_yaml_text_or_a_dict_of_everyday_values(folder):
    text = "frame: {lines: 6, samples: 512}\npipeline: {backend: cpu}"
    assert_exact(spectrad.Pipeline(text)(FRAME), FRAME)
    curve = folder / "Hintergrund ä 🙂: #1.txt"
    np.savetxt(curve, FRAME[0])
    steps = {**CPU, "background": {"file": curve}, "dispersion": {"a2": np.float64(1e-5)}}
    pipeline = spectrad.Pipeline(settings(steps, {"bins": np.array([3, 40])}, lines=np.int64(6)))
    reference = expected(FRAME, background=FRAME[0], phase=orders(1e-5, 0, 512))
    assert_close(pipeline(FRAME), reference[:, 3:40], 1e-5)


def test_iq_samples_have_a_last_axis_of_two():
    pairs = random_frames(1, 6, 1024)[0].view("i2").reshape(6, 512, 2)
    result = spectrad.Pipeline(settings(format="ci16le"))(pairs)
    assert_exact(result, pairs[..., 0] + 1j * pairs[..., 1])


def test_retune_changes_what_a_reload_may():
    pipeline = spectrad.Pipeline(settings())
    pipeline.retune(settings({**CPU, "window": "hamming"}))
    with pytest.raises(ValueError, match="frame.lines"):
        pipeline.retune(settings(lines=7))
    assert_close(pipeline(FRAME), expected(FRAME, "hamming"))


@pytest.mark.parametrize(
    "arguments, error, words",
    [
        ([FRAME[:5]], ValueError, r"spectra has shape \(5, 512\), but must have \(6, 512\)"),
        ([FRAME[0]], ValueError, r"shape \(512,\)"),
        ([FRAME.astype(float)], TypeError, "float64, but must hold uint16, as frame.format"),
        ([FRAME.view("u1")[:, 1:]], ValueError, r"as bytes, .* must have \(6, 1024\)"),
        ([FRAME.view("i2")], TypeError, "holds int16"),
        ([FRAME.tolist()], TypeError, "NumPy, CuPy or PyTorch array, not .*list"),
        ([FRAME, np.empty((6, 512))], TypeError, "out holds float64, but must hold float32"),
        ([FRAME, np.empty((2, 6, 512), "f4")], ValueError, "out has shape"),
        ([FRAME, []], TypeError, "same kind of array"),
        ([FRAME, np.empty((512, 6), "f4").T], ValueError, "side by side"),
        ([FRAME, np.frombuffer(bytes(6 * 2048), "f4").reshape(6, 512)], ValueError, "read-only"),
    ],
)
def test_a_wrong_array_is_named(arguments, error, words):
    with pytest.raises(error, match=words):
        spectrad.Pipeline(settings(format="u16le"))(*arguments)


def test_failures_say_what_to_change(monkeypatch):
    with pytest.raises(ValueError, match="frame.line"):
        spectrad.Pipeline({"frame": {"line": 3}})
    with pytest.raises(TypeError, match="a dict or YAML text"):
        spectrad.Pipeline(3)
    with pytest.raises(spectrad.EngineError, match="pipeline.backend is cuda"):
        spectrad.Pipeline(settings({"backend": "cuda", "device": 255}))
    with spectrad.Pipeline(settings()) as pipeline:
        with pytest.raises(TypeError, match="cannot be copied"):
            copy.copy(pipeline)
        with pytest.raises(TypeError, match="dict of arrays"):
            pipeline.outputs(FRAME, out=FRAME)
        with pytest.raises(TypeError, match="integer"):
            pipeline.set_frame_number(2.5)
    with pytest.raises(ValueError, match="closed"):
        pipeline(FRAME)
    monkeypatch.setenv("SPECTRAD_LIBRARY", "/nowhere/library.so")
    with pytest.raises(spectrad.EngineError, match="/nowhere/library.so.*SPECTRAD_LIBRARY"):
        spectrad.Pipeline(settings())


SCAN = {
    "frame": {"lines": 6, "samples": 512, "format": "cu8"},
    "scan": {"repeats": 2, "places": 2, "bidirectional": True},
    "output": {"bins": "centred", "repeats": "mean", "scale": "db", "reference": 127.5},
    "outputs": {
        "iq": {"bins": [-9, 30], "value": "complex"},
        "speed": {"value": "doppler", "average": 3, "type": "u8"},
        "enface": {"repeats": "decorrelation", "project": "mean"},
    },
}
SCAN_FRAMES = noise(8, SCAN["frame"])


def check_outputs(given):
    """`given` has what outputs() made of each of SCAN_FRAMES, as NumPy arrays."""
    for name in names_of(SCAN):
        model = Model(SCAN, name)
        wanted = model.results(SCAN_FRAMES)
        assert [number for number, results in enumerate(given) if name in results] == list(wanted)
        for number, estimate in wanted.items():
            model.check(given[number][name], estimate)


def test_outputs_gives_by_name_the_results_that_are_due(engine):
    pipeline = spectrad.Pipeline({**SCAN, "pipeline": engine})
    assert pipeline.spectra_spec == ((6, 512, 2), np.uint8)
    assert pipeline.result_specs == {
        "default": ((6, 512), np.float32),
        "iq": ((6, 39), np.complex64),
        "speed": ((2, 512), np.uint8),
        "enface": ((2, 6), np.float32),
    }
    check_outputs([pipeline.outputs(frame) for frame in SCAN_FRAMES])

    out = {"iq": np.zeros((6, 45), "c8")[:, 1:40], "default": np.zeros((6, 512), "f4")}
    assert pipeline.outputs(SCAN_FRAMES[0], out)["iq"] is out["iq"]
    model = Model(SCAN, "iq")
    model.check(out["iq"], model.place(SCAN_FRAMES[:1]))
    assert not out["default"].any()
    with pytest.raises(ValueError, match="'qi'.*'iq'"):
        pipeline.outputs(SCAN_FRAMES[0], {"qi": out["iq"]})


def test_a_call_gives_none_until_its_place_is_whole(engine):
    pipeline, model = spectrad.Pipeline({**SCAN, "pipeline": engine}), Model(SCAN)
    assert pipeline(SCAN_FRAMES[0]) is None
    model.check(pipeline(SCAN_FRAMES[1]), model.place(SCAN_FRAMES[:2]))
    assert pipeline(SCAN_FRAMES[2]) is None
    pipeline.retune({**SCAN, "pipeline": engine})
    assert pipeline(SCAN_FRAMES[3]) is None


def test_a_frames_number_skips_lost_frames_or_begins_a_new_scan(engine):
    pipeline, model = spectrad.Pipeline({**SCAN, "pipeline": engine}), Model(SCAN, "enface")
    pipeline.set_frame_number(41)
    given = [pipeline.outputs(frame) for frame in SCAN_FRAMES[:4]]
    assert ["default" in results for results in given] == [False, False, True, False]
    model.check(given[2]["enface"], model.picture({42: SCAN_FRAMES[1:3]}))
    pipeline.set_frame_number(0)
    check_outputs([pipeline.outputs(frame) for frame in SCAN_FRAMES])
    with pytest.raises(ValueError, match="-1"):
        pipeline.set_frame_number(-1)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_drop_its_parents_pipeline():
    pipeline = spectrad.Pipeline(settings({**CPU, "threads": 2}))
    child = multiprocessing.get_context("fork").Process(target=pipeline.close, daemon=True)
    child.start()
    child.join(TIMEOUT)
    assert child.exitcode == 0
    assert_exact(pipeline(FRAME), FRAME)


def test_threads_share_a_pipeline_and_make_their_own():
    shared = spectrad.Pipeline(settings())

    def work(number):
        frame = random_frames(1, 6, 512, seed=number)[0]
        with spectrad.Pipeline(settings({**CPU, "fft_size": 512 + number})) as own:
            assert_close(own(frame), expected(frame, size=512 + number))
        assert_exact(shared(frame), frame)

    with concurrent.futures.ThreadPoolExecutor(8) as threads:
        list(threads.map(work, range(64)))


def gpu_package(name):
    return pytest.importorskip(name, reason=f"gpu: {name} cannot be imported")


class CuPy:
    def __init__(self):
        self.module = gpu_package("cupy")
        self.to_gpu, self.to_host = self.module.asarray, self.module.asnumpy

    def side_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def captured(self, work):
        with self.side_stream() as stream:
            stream.begin_capture()
            work()
            return stream.end_capture().launch


class Torch:
    def __init__(self):
        self.module = gpu_package("torch")

    def to_gpu(self, array):
        return self.module.from_numpy(np.ascontiguousarray(array)).cuda()

    def to_host(self, tensor):
        return tensor.cpu().numpy()

    def side_stream(self):
        return self.module.cuda.stream(self.module.cuda.Stream())

    def captured(self, work):
        graph = self.module.cuda.CUDAGraph()
        with self.module.cuda.graph(graph):
            work()
        return graph.replay


@pytest.fixture(params=[CuPy, Torch])
def package(request, gpu):
    return request.param()


@pytest.fixture(params=["fused", "cufft"])
def on_gpu(request, gpu):
    return spectrad.Pipeline(settings({"backend": "cuda", "engine": request.param}, format="u16le"))


def test_a_gpu_array_stays_on_the_gpu(package, on_gpu):
    with package.side_stream():
        spectra = package.to_gpu(FRAME)
        result = on_gpu(spectra)
        assert type(result) is type(spectra)
        assert_exact(package.to_host(result), FRAME)
        assert_exact(package.to_host(on_gpu(package.to_gpu(FRAME.T.copy()).T)), FRAME)

        padded = package.to_gpu(np.pad(FRAME.view("u1"), [(0, 0), (3, 2)]))
        canvas = package.to_gpu(np.zeros((6, 515), "f4"))
        out = canvas[:, 1:513]
        assert on_gpu(padded[:, 3:-2], out=out) is out
        assert_exact(package.to_host(canvas)[:, 1:513], FRAME)
        assert not package.to_host(canvas)[:, [0, 513, 514]].any()


def test_the_work_joins_the_current_stream(package, on_gpu):
    """Only work on the stream that is being captured waits for the graph's launch."""
    spectra, out = package.to_gpu(FRAME), package.to_gpu(np.zeros((6, 512), "f4"))
    launch = package.captured(lambda: on_gpu(spectra, out=out))
    assert not package.to_host(out).any()
    launch()
    assert_exact(package.to_host(out), FRAME)


def test_a_tensors_lazy_conjugation_and_negation_count(gpu):
    torch = gpu_package("torch")
    cuda, output = {"backend": "cuda"}, {"value": "complex"}
    iq = torch.from_numpy((FRAME + 1j * FRAME[::-1]).astype("c8")).cuda()
    pipeline = spectrad.Pipeline(settings(cuda, output, format="cf32le"))
    assert torch.equal(pipeline(iq.conj()), pipeline(iq.conj_physical()))
    with pytest.raises(ValueError, match="conjugated"):
        pipeline(iq, out=torch.empty_like(iq).conj())

    real = iq.real.contiguous()
    pipeline = spectrad.Pipeline(settings(cuda, output, format="f32le"))
    assert torch.equal(pipeline(torch._neg_view(real)), pipeline(-real))


def on_host(package, results):
    return {name: package.to_host(result) for name, result in results.items()}


@pytest.mark.parametrize("kind", ["fused", "cufft"])
def test_all_outputs_stay_on_the_gpu(package, kind):
    pipeline = spectrad.Pipeline({**SCAN, "pipeline": {"backend": "cuda", "engine": kind}})
    with package.side_stream():
        frames = [package.to_gpu(frame) for frame in SCAN_FRAMES]
        pipeline.set_frame_number(7)
        assert pipeline(frames[0]) is None
        pipeline.set_frame_number(0)
        given = [pipeline.outputs(frame) for frame in frames]
        assert {type(result) for result in given[-1].values()} == {type(frames[0])}
        check_outputs([on_host(package, results) for results in given])


@pytest.mark.parametrize("kind", ["fused", "cufft"])
def test_steps_across_lines_are_captured(package, kind):
    sections = {
        "frame": SCAN["frame"],
        "pipeline": {"backend": "cuda", "engine": kind, "fixed_pattern": {"segments": 2}},
        "scan": {"repeats": 2, "places": 2, "sinusoidal": True},
        "outputs": {"iq": {"value": "complex"}, "speed": {"value": "doppler", "average": 3}},
    }
    pipeline, frames = spectrad.Pipeline(sections), noise(2, SCAN["frame"], segments=2)
    spectra = package.to_gpu(frames[0])
    out = {name: package.to_gpu(np.zeros(*spec)) for name, spec in pipeline.result_specs.items()}
    launch = package.captured(lambda: pipeline.outputs(spectra, out))
    assert not any(result.any() for result in on_host(package, out).values())
    for frame in frames:
        spectra[...] = package.to_gpu(frame)
        launch()
        for name, result in on_host(package, out).items():
            model = Model(sections, name)
            model.check(result, model.place([frame]))


@pytest.mark.parametrize(
    "sections",
    [
        {"scan": {"bidirectional": True}},
        {"scan": {"repeats": 2}, "output": {"repeats": "mean"}},
        {"scan": {"places": 2}, "output": {"project": "max"}},
    ],
    ids=str,
)
def test_work_that_depends_on_the_frames_number_refuses_capture(package, sections):
    sections = {"frame": SCAN["frame"], "pipeline": {"backend": "cuda"}, **sections}
    pipeline, model = spectrad.Pipeline(sections), Model(sections)
    frames = [package.to_gpu(frame) for frame in SCAN_FRAMES[:2]]
    out = package.to_gpu(np.zeros(*pipeline.result_spec))

    def refused():
        with pytest.raises(ValueError, match="depends on the frame's number"):
            pipeline(frames[0], out=out)
        out[...] = 0  # A graph must not be empty.

    package.captured(refused)
    pipeline(frames[0])  # The refused call took no number.
    model.check(package.to_host(pipeline(frames[1])), model.results(SCAN_FRAMES[:2])[1])


def test_a_wrong_gpu_array_is_named(package, on_gpu):
    spectra = package.to_gpu(FRAME)
    for arguments, error, words in [
        ([spectra[:5]], ValueError, r"shape \(5, 512\)"),
        ([package.to_gpu(FRAME.astype(float))], TypeError, "float64"),
        ([spectra, np.empty((6, 512), "f4")], TypeError, "same kind of array"),
        ([spectra, package.to_gpu(np.zeros((6, 512)))], TypeError, "out holds .*float64"),
        ([spectra, package.to_gpu(np.zeros((512, 6), "f4")).T], ValueError, "side by side"),
    ]:
        with pytest.raises(error, match=words):
            on_gpu(*arguments)
    with pytest.raises(ValueError, match="on GPU 0, but this pipeline runs on the CPU"):
        spectrad.Pipeline(settings())(spectra)
    swapped = spectrad.Pipeline(settings({"backend": "cuda"}, format="u16be"))
    for wrong in (FRAME, FRAME.astype(float)):
        with pytest.raises(TypeError, match="uint8"):
            swapped(package.to_gpu(wrong))


def run_example(folder, sections, frame):
    (folder / "example.yaml").write_text(json.dumps(sections))
    frame.tofile(folder / "frame.raw")
    result = run("own_stream", "example.yaml", "frame.raw", "result.raw", cwd=folder)
    assert result.returncode == 0, result.stderr
    return np.fromfile(folder / "result.raw", "f4").reshape(len(frame), -1)


def test_the_cpp_example(folder, gpu):
    assert_exact(run_example(folder, settings({"backend": "cuda"}), FRAME), FRAME)


def test_a_measured_scan_gives_one_picture_in_all_three_ways(folder, offline, measured, package):
    scan = np.fromfile(measured / "oct/LP01_shift.raw", "<u2", 1 << 20, offset=51752)
    scan = scan.reshape(1024, 1024)
    background, positions = measured / "oct/background.txt", measured / "oct/positions.txt"
    steps = {
        "backend": "cuda",
        "engine": "fused",
        "background": {"file": str(background)},
        "resample": {"positions": str(positions)},
        "dispersion": {"a2": 1.77e-5, "a3": -1.43e-8},
    }
    sections = settings(steps, {"bins": "half"}, lines=1024, samples=1024)
    curves = {"background": np.loadtxt(background), "positions": np.loadtxt(positions)}
    reference = expected(scan, **curves, phase=orders(1.77e-5, -1.43e-8, 1024))[:, :512]

    scan.tofile(folder / "in.raw")
    from_daemon = offline(**sections)[0]
    assert_close(from_daemon, reference, 1e-4)
    assert np.array_equal(run_example(folder, sections, scan), from_daemon)
    from_python = spectrad.Pipeline(sections)(package.to_gpu(scan))
    assert np.array_equal(package.to_host(from_python), from_daemon)
