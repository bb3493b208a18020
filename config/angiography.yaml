# OCT angiography: structure, flow and an en-face angiogram, all from one FFT.
# It runs as it is, on the simulator. docs/oct.md explains each step.
frame:
  lines: 256
  samples: 512
source:
  url: "sim:" # for a camera: tcp://127.0.0.1:5550
  rate: 400
scan:
  repeats: 4 # frames at each place
  places: 256 # places in a volume
output: # the structure, once for each place
  bins: [8, 256] # the first bins hold the light source's own spectrum
  repeats: mean
  scale: db
  range: [40, 85]
outputs:
  preview: # every frame, in a quarter of the bytes
    bins: [8, 256]
    scale: db
    type: u8
    range: [40, 85]
  flow: # 0 in still tissue
    bins: [8, 256]
    repeats: decorrelation
    mask: 52 # noise decorrelates too, so leave out what is under so many dB
    range: [0, 0.4]
  angiogram: # the flow seen from above, once for each volume
    bins: [8, 256]
    repeats: decorrelation
    mask: 52
    project: mean
    range: [0, 0.02]
axis: {span: 4.096, line_step: 0.01, place_step: 0.01, unit: mm} # span: what all 512 bins cover
publish:
  - url: tcp://127.0.0.1:5551
  - url: tcp://127.0.0.1:5553
    output: preview
  - url: tcp://127.0.0.1:5554
    output: flow
  - url: tcp://127.0.0.1:5555
    output: angiogram
  - url: "file:volume-{time}.tif" # spectractl recording start --volumes 1
    name: volume
    start: on_command
control: angiography.control # for spectractl set, reload and recording
