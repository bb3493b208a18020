"""spectrad.Pipeline against CuPy and PyTorch, on frames that are already on the GPU.

Each figure is the wall time of a long loop of calls, so the cost of the call is in it. The
contenders take turns, and every result is checked against NumPy in float64.
"""

import functools
import importlib
import statistics
import time
from typing import Any, Callable, Dict, List, Sequence, Tuple

import numpy as np

import spectrad

LINES, SAMPLES = 1000, 2048
FRAMES = 32  # So many take turns that no cache holds the next one.
LAPS = 32
ROUNDS = 9

Contender = Tuple[Callable[[Any], Any], Sequence[Any]]


def microseconds(contender: Contender, wait: Callable[[], None]) -> float:
    process, frames = contender
    wait()
    started = time.perf_counter()
    for _ in range(LAPS):
        for frame in frames:
            process(frame)
    wait()
    return (time.perf_counter() - started) / (LAPS * len(frames)) * 1e6


def main() -> None:
    cupy, torch = importlib.import_module("cupy"), importlib.import_module("torch")
    frames = np.random.default_rng(0).integers(0, 32768, (FRAMES, LINES, SAMPLES), dtype=np.uint16)
    window = np.hanning(SAMPLES + 1)[:-1]
    pipeline = spectrad.Pipeline(
        {"pipeline": {"backend": "cuda"}, "output": {"bins": [0, SAMPLES // 2 + 1]}}
    )

    in_cupy = list(cupy.asarray(frames))
    cupy_window = cupy.asarray(window, "f4")
    cupy_out = cupy.empty(*pipeline.result_spec)
    in_torch = list(torch.from_numpy(frames).cuda())
    # PyTorch does no arithmetic on uint16, and these codes mean the same as int16.
    in_torch_signed = [frame.view(torch.int16) for frame in in_torch]
    torch_window = torch.from_numpy(window).float().cuda()
    contenders: Dict[str, Contender] = {
        "CuPy": (lambda x: abs(cupy.fft.rfft(x * cupy_window)), in_cupy),
        "PyTorch": (lambda x: abs(torch.fft.rfft(x * torch_window)), in_torch_signed),
        "spectrad, CuPy arrays": (pipeline, in_cupy),
        "spectrad, CuPy arrays, out=": (functools.partial(pipeline, out=cupy_out), in_cupy),
        "spectrad, PyTorch tensors": (pipeline, in_torch),
    }

    expected = abs(np.fft.rfft(frames[0] * window))
    for name, (process, inputs) in contenders.items():
        result = cupy.asarray(process(inputs[0])).get()
        if not np.linalg.norm(result - expected) < 1e-5 * np.linalg.norm(expected):
            raise SystemExit(f"{name} gave a wrong result")

    times: Dict[str, List[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, contender in contenders.items():
            times[name].append(microseconds(contender, torch.cuda.synchronize))
    medians = {name: statistics.median(values) for name, values in times.items()}
    best_peer = min(medians["CuPy"], medians["PyTorch"])
    print(f"{pipeline.engine}; CuPy {cupy.__version__}, PyTorch {torch.__version__}")
    print(f"{'':30}{'us a frame':>12}{'against the faster peer':>26}")
    for name, median in medians.items():
        print(f"{name:30}{median:12.1f}{best_peer / median:25.2f}x")


if __name__ == "__main__":
    main()
