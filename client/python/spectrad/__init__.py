"""Receive frames from a spectrad daemon, feed and steer it, open its recordings or run its chain.

with spectrad.connect("tcp://127.0.0.1:5551") as frames:
    for frame in frames:
        print(frame.sequence, np.asarray(frame).max(), frame.latency.process)
"""

from ._control import Control
from ._errors import (
    Cancelled,
    ConnectError,
    Disconnected,
    EngineError,
    Error,
    LeaseWarning,
    ProtocolError,
    Refused,
    Timeout,
)
from ._forms import ArraySpec
from ._frame import Frame, Latency
from ._header import Header, Value
from ._messages import pack, unpack
from ._pipeline import Pipeline
from ._receiver import Receiver, connect
from ._recording import Axis, Recording
from ._recording import open as open  # Not in __all__, where `import *` would hide the built-in.
from ._sender import Sender

__all__ = [
    "ArraySpec",
    "Axis",
    "Cancelled",
    "ConnectError",
    "Control",
    "Disconnected",
    "EngineError",
    "Error",
    "Frame",
    "Header",
    "Latency",
    "LeaseWarning",
    "Pipeline",
    "ProtocolError",
    "Receiver",
    "Recording",
    "Refused",
    "Sender",
    "Timeout",
    "Value",
    "connect",
    "pack",
    "unpack",
]
