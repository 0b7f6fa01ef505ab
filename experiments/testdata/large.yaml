# 100,000 hosts, nearly all busy from the second hour on.
version: 1
sites:
  - hosts: [{count: 100000, cores: 80, memory: 180GiB, power: huawei-rh2288h-v3}]
workload:
  to: 4h
  arrivals:
    per_hour: 750000
    flavours:
      - {cores: 1, memory: 2GiB, weight: 12, lifetime: 1h, spread: 0.5}
      - {cores: 2, memory: 4GiB, weight: 16, lifetime: 1h, spread: 0.5}
      - {cores: 2, memory: 8GiB, weight: 6, lifetime: 1h, spread: 0.5}
      - {cores: 4, memory: 8GiB, weight: 20, lifetime: 1h, spread: 0.5}
      - {cores: 4, memory: 16GiB, weight: 8, lifetime: 1h, spread: 0.5}
      - {cores: 8, memory: 16GiB, weight: 14, lifetime: 1h, spread: 0.5}
      - {cores: 8, memory: 32GiB, weight: 6, lifetime: 1h, spread: 0.5}
      - {cores: 16, memory: 32GiB, weight: 10, lifetime: 1h, spread: 0.5}
      - {cores: 32, memory: 64GiB, weight: 5, lifetime: 1h, spread: 0.5}
      - {cores: 64, memory: 128GiB, weight: 3, lifetime: 1h, spread: 0.5}
measure: {log: timeline}
