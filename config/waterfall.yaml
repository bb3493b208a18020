# A spectrum analyser on the simulator's radio band. The live view shows a spectrum and a waterfall.
frame:
  lines: 128 # so 15 results a second
  samples: 1024
  format: cu8
  sample_rate: 2000000
  centre_frequency: 434000000
source:
  url: "sim:" # for a radio: tcp://127.0.0.1:5550
  simulator: {scene: radio}
  rate: 15.26
pipeline:
  window: hann
  hop: 512 # segments overlap by half, across frames too
output:
  bins: centred
  average: all
  density: true
  reference: 127.5 # dB of full scale, per hertz
  scale: db
  range: [-110, -40]
outputs: # one that is not published is computed only while a page shows it
  peaks: {bins: centred, average: all, statistic: max, reference: 127.5, scale: db}
publish:
  - url: tcp://127.0.0.1:5551
