# A range-Doppler map of the simulator's radar, in which two targets come and go.
frame:
  lines: 64 # loops, each with a chirp from every transmitter
  samples: 128
  format: ci16le
  channels: 4 # transmitters x receivers
  interleave: lines
source:
  url: "sim:" # for a radar: tcp://127.0.0.1:5550
  simulator: {scene: radar}
  rate: 15
pipeline:
  background: frame_mean # takes out the wall, and whatever else stands still
  window: hann
output:
  bins: half # the simulator's targets lie in these
  second_fft: {window: hann}
  channels: combined
  reference: 2048
  scale: db
  range: [-95, -20]
axis: {span: 19.2, unit: m} # samples x the speed of light, over twice the band that they sweep
publish:
  - url: tcp://127.0.0.1:5551
