# Window and FFT alone: raw uint16 frames in on one port, magnitudes out on another.
frame:
  lines: 1000
  samples: 2048
source:
  url: tcp://127.0.0.1:5550
  framing: raw # bare samples; with native, a header lets the daemon check each frame's shape
pipeline:
  window: hann
output:
  bins: half # a real line's upper half only mirrors the lower
publish:
  - url: tcp://127.0.0.1:5551
