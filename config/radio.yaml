# A radio spectrum by Welch's method, from an RTL-SDR's bytes at 2 million samples a second.
frame:
  lines: 128 # spectra in one average, which makes 15 results a second
  samples: 1024
  format: cu8
  sample_rate: 2000000
source:
  url: tcp://127.0.0.1:5550
  framing: raw
pipeline:
  window: hann
output:
  bins: centred # the tuned frequency is in the middle
  average: all
  reference: 127.5 # a full-scale tone reads 0 dB
  scale: db
  range: [-70, 0]
axis: {unit: kHz}
publish:
  - url: tcp://127.0.0.1:5551
