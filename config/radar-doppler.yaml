# FMCW radar with phase: the echo at each range, how fast it moves, and the complex values.
frame:
  lines: 128 # chirps
  samples: 128 # I/Q pairs a chirp
  format: ci16le
source:
  url: tcp://127.0.0.1:5550
pipeline:
  background: frame_mean # takes out whatever stands still
  window: hann
  fft_size: 512 # four bins for each range cell
output: # one row for each frame: the echo at each range, in dB of full scale
  average: all
  reference: 32768
  scale: db
  range: [-100, 0]
outputs:
  speed: # one row too: radians from chirp to chirp; times wavelength / (4 pi x chirp period) is m/s
    value: doppler
    average: all
    mask: 60 # 0 where the echo is under so many dB, before any reference
  iq: # every chirp, with its phase; range-doppler.yaml makes a map instead
    value: complex
publish:
  - url: tcp://127.0.0.1:5551
  - url: tcp://127.0.0.1:5553
    output: speed
  - url: tcp://127.0.0.1:5554
    output: iq
