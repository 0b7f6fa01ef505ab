# Shared and whole GPUs of two models, one under a cap, with jobs that are wider than a host, and hosts that have none.
version: 1
sites:
  - hosts:
      - {count: 12, cores: 16, memory: 64GiB, power: {socket_cores: 8, idle_w: 15, busy_w: 120}, gpus: {count: 4, model: V100, cap: 150}}
      - {count: 6, cores: 8, memory: 32GiB, power: dell-r710, gpus: {count: 1, model: T4}, off: {wake: {time: 30s, joules: 3000}}}
      - {count: 2, cores: 8, memory: 32GiB, power: dell-r710}
workload:
  to: 1h
  arrivals:
    per_hour: 150
    burst: 2
    flavours:
      - {cores: 2, memory: 4GiB, weight: 2, lifetime: 5m}
      - {cores: 1, memory: 4GiB, gpus: 0.3, weight: 3, lifetime: 5m}
      - {cores: 2, memory: 4GiB, gpus: 0.6, gpu_model: T4, lifetime: 5m}
      - {cores: 4, memory: 8GiB, gpus: 1, weight: 2, lifetime: 5m}
      - {cores: 12, memory: 24GiB, gpus: 6, weight: 0.5, lifetime: 5m}
agents:
  idle_shutdown: {after: 60s}
