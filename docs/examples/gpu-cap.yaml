# Energy against turnaround under each power cap, on hosts sized to a trace with GPUs. Give it one with --trace.
# The hosts have V100s unless the jobs name models, and 250 W is no cap on those.
version: 1
policies: [first-fit]
grid:
  sites.0.hosts.*.gpus.cap: [250, 225, 200, 175, 150, 125, 100]
