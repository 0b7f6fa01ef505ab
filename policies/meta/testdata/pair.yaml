# Round numbers, for working by hand. Hosts draw in proportion to their load.
version: 1
sites:
  - {name: slow, hosts: [{count: 4, cores: 2, mips: 1000, power: [0, 5, 10, 15, 20, 25, 30, 35, 40, 45, 50]}]}
  - {name: fast, hosts: [{count: 2, cores: 2, mips: 2000, power: [0, 80, 160, 240, 320, 400, 480, 560, 640, 720, 800]}]}
links: {latency: 1s, bandwidth: 1MB/s, local: {bandwidth: 10MB/s}}
workload:
  to: 1m
  until: done
  applications:
    - at: 0s
      origin: slow
      components:
        - {name: a, cores: 1, work: 1e5, site: slow}
        - {name: b, cores: 1, work: 4e5}
      edges: [{from: a, to: b, data: 50MB, messages: 10}]
policies: {default: metascheduler}
