# What ./dev demo runs: the built-in OCT simulator scans volumes of a curved sample that has vessels,
# and moves. The live view shows its structure beside an angiogram, and offers the other outputs.
frame:
  lines: 384
  samples: 512
scan:
  repeats: 2
  places: 160
  register: {max_shift: 8} # with `none`, all the tissue looks like flow
pipeline:
  background: line_mean # for a real instrument, capture one: `register` moves whatever is left
source:
  url: "sim:"
  rate: 80
  simulator: {motion: 3} # in bins of depth, between repeats
output: # the structure
  bins: &depth [8, 192] # the first bins hold the light source's own spectrum
  repeats: mean
  scale: db
outputs: # one that is not published is computed only while a page shows it
  flow: {bins: *depth, repeats: decorrelation, mask: 52}
  doppler: {bins: *depth, value: doppler, average: 4, repeats: mean, mask: 52}
  angiogram: # the layer of vessels
    bins: *depth
    repeats: decorrelation
    mask: 52
    project: mean
    surface: 58 # with `none`, the slab counts from bin 0 and misses them
    slab: [8, 56]
  brightness: # the bright layer under the vessels, which shows their shadows
    bins: *depth
    repeats: mean
    project: mean
    surface: 58
    slab: [56, 76]
axis: {span: 4.096, line_step: 0.008, place_step: 0.02, unit: mm}
publish:
  - url: tcp://127.0.0.1:5551
  - url: tcp://127.0.0.1:5553
    output: angiogram
  - url: "file:volume-{time}.tif" # for the page's record button
    name: volume
    start: on_command
summary_interval: 0 # the demo's client prints the same figures
