# Three sites, of which only one can run the largest jobs, and jobs that expire.
version: 1
sites:
  - {name: a, hosts: [{count: 3, cores: 4, memory: 16GiB, power: dell-r240}]}
  - {name: b, hosts: [{count: 2, cores: 16, memory: 32GiB, power: dell-r620}]}
  - {name: c, hosts: [{count: 4, cores: 8, memory: 16GiB, power: dell-r710}]}
workload:
  to: 2h
  max_wait: 20m
  slack: 10m
  arrivals:
    per_hour: 100
    burst: 2
    flavours:
      - {cores: 1, memory: 2GiB, weight: 5, lifetime: 10m}
      - {cores: 4, memory: 8GiB, weight: 3, lifetime: 10m}
      - {cores: 12, memory: 8GiB, lifetime: 5m}
migration: {mode: timed}
