# VMs that resize, some past the smaller hosts, with moves that are slow enough to overlap.
version: 1
sites:
  - interleave: true
    hosts:
      - {count: 5, cores: 8, memory: 16GiB, power: dell-r710, off: {wake: {time: 30s, joules: 4000}}}
      - {count: 3, cores: 12, memory: 32GiB, numa: {nodes: 2}, power: dell-r620}
workload:
  to: 2h
  elastic:
    per_hour: 50
    host: {cores: 12, memory: 16GiB}
    lifetime: 15m
    resize: true
    resizing: {chance: 20%, spread: 0.3, most: 1}
migration: {mode: timed, bandwidth: 1Gbit/s, review: 2m}
agents:
  idle_shutdown: {after: 60s}
