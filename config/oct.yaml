# Spectral-domain OCT: a sharp picture in 8-bit dB, with the raw spectra beside it and live tuning.
# It runs as it is, on the simulator. docs/oct.md finds these values for a real instrument.
frame:
  lines: 1000
  samples: 2048
  format: u16le # or mono12p, mono12packed, u16be ... as the camera sends them
source:
  url: "sim:" # for a camera: tcp://127.0.0.1:5550, and no simulator section
  rate: 30
  simulator: # the instrument's faults, each given as the step that corrects it
    resample: {polynomial: [0, 1920, 127]}
    dispersion: {a2: 3.0e-5, a3: -6.0e-9}
pipeline:
  background: frame_mean # or {file: background.txt}, from spectractl calibrate
  resample: {polynomial: [0, 1920, 127]} # or {wavelengths: pixels.txt}
  window: hann
  dispersion: {a2: 3.0e-5, a3: -6.0e-9}
output:
  bins: half # the other half is the picture's blurred mirror
  scale: db
  type: u8 # an eighth of the bytes of full f32
  range: [42, 97]
publish:
  - url: tcp://127.0.0.1:5551
  - url: tcp://127.0.0.1:5553 # for spectractl record --spectra
    data: spectra
    max_clients: 1
control: oct.control # for spectractl set and reload
