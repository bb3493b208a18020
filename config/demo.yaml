# What ./dev demo runs: the built-in OCT simulator scans volumes of a sample with vessels. The live
# view shows its structure beside an angiogram, and offers the other outputs.
frame:
  lines: 384
  samples: 512
scan:
  repeats: 2
  places: 160
source:
  url: "sim:"
  rate: 80
output: # the structure
  bins: &depth [8, 192] # the first bins hold the light source's own spectrum
  repeats: mean
  scale: db
outputs: # one that is not published is computed only while a page shows it
  flow: {bins: *depth, repeats: decorrelation, mask: 52}
  doppler: {bins: *depth, value: doppler, average: 4, repeats: mean, mask: 52}
  angiogram: {bins: *depth, repeats: decorrelation, mask: 52, project: mean}
  brightness: {bins: *depth, repeats: mean, project: mean}
axis: {step: 0.008, unit: mm}
publish:
  - url: tcp://127.0.0.1:5551
  - url: tcp://127.0.0.1:5553
    output: angiogram
summary_interval: 0 # the demo's client prints the same figures
