# What ./dev demo runs: the built-in OCT simulator, as a picture in decibels.
source:
  url: "sim:"
  rate: 30
output:
  bins: half
  scale: db
summary_interval: 0 # the demo's client prints the same figures
