version: 1
description: generated VM arrivals with flavours, bursts and heavy-tailed lifetimes, on 24 hosts
sites:
  - name: cloud
    hosts:
      - {count: 24, cores: 80, memory: 180GiB, power: huawei-rh2288h-v3}
workload:
  to: 1d
  arrivals:
    per_hour: 100
    swing: 0.5
    burst: 3
    flavours:
      - {cores: 1, memory: 2GiB, weight: 35, lifetime: 20m, spread: 1.5}
      - {cores: 2, memory: 4GiB, weight: 25, lifetime: 30m, spread: 1.5}
      - {cores: 4, memory: 8GiB, weight: 15, lifetime: 45m, spread: 1.5}
      - {cores: 4, memory: 16GiB, weight: 8, lifetime: 1h, spread: 1.5}
      - {cores: 8, memory: 16GiB, weight: 10, lifetime: 1h, spread: 1.3}
      - {cores: 16, memory: 32GiB, weight: 5, lifetime: 1h, spread: 1.2}
      - {cores: 32, memory: 64GiB, weight: 2, lifetime: 40m, spread: 1}
migration: {mode: timed}
agents:
  idle_shutdown: {after: 300s}
