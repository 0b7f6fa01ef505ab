# Unequal hosts that are often full, with slow changes of state.
version: 1
sites:
  - hosts:
      - {count: 12, cores: 8, memory: 16GiB, power: dell-r710, off: &off {watts: 5, enter: {time: 20s, joules: 900}, wake: {time: 40s, joules: 6000}}}
      - {count: 6, cores: 16, memory: 24GiB, power: dell-r740, off: *off}
      - {count: 2, cores: 16, memory: 64GiB, numa: {nodes: 2, split_above: 10GiB}, power: dell-r6515}
vms: {boot: 10s}
workload:
  to: 2h
  arrivals:
    per_hour: 130
    swing: 1
    peak: 0s
    burst: 2
    flavours:
      - {cores: 1, memory: 4GiB, weight: 4, lifetime: 10m}
      - {cores: 4, memory: 2GiB, weight: 3, lifetime: 15m}
      - {cores: 6, memory: 12GiB, weight: 2, lifetime: 10m}
      - {cores: 32, memory: 1GiB, weight: 0.1, lifetime: 10m}
migration: {mode: timed, bandwidth: 1Gbit/s}
agents:
  idle_shutdown: {after: 60s}
