# Ten times the sites and the jobs. Sites differ in size, and are full at the day's peak.
version: 1
sites:
  - per_origin: {capacity: 1.3}
    vary: {cores: 30%, memory: 30%}
    hosts: [{cores: 56, memory: 256GiB, power: dell-r740}]
links: {topology: ring, extra: 2, latency: 2s}
routing: {max_hops: 4, report_every: 5m}
carbon: [carbon.csv]
start: 2024-01-01
workload: {trace: jobs.csv, jobs: {{times 10000}}, slack: 2h}
training: {algo: fal}
