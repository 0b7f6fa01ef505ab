# Four linked sites under more load than they can take, with typed tasks, data, tags, carbon and prices.
version: 1
sites:
  - {name: a, hosts: [{count: 2, cores: 8, network: 100Mbit/s, power: dell-r240}], vary: {cores: 30%}}
  - {name: b, hosts: [{count: 2, cores: 16, power: dell-r620}], pue: 1.4}
  - {name: c, hosts: [{count: 1, cores: 8, power: dell-r710}]}
  - {name: d, hosts: [{count: 1, cores: 8, power: dell-r710}], tags: [gpu]}
links: {topology: ring, latency: 20s, bandwidth: 100Mbit/s}
routing: {max_hops: 4, report_every: 15s}
data: [{name: genome, size: 1GB, sites: [a, c]}]
carbon: [400, 50, 200]
price: [0.1, 0.3]
workload:
  to: 2h
  tasks:
    types:
      - {cores: 2, network: 10Mbit/s, utility: 1, sizes: poisson, duration: 10m, max_wait: 2m, rate: 10, at: {a: 60}}
      - {cores: 4, utility: 20, duration: 10m, max_wait: 10m, tags: gpu, at: {b: 8}}
      - {cores: 4, utility: 5, work: 1e7, inputs: genome, output: 100MB, divisible: true, max_wait: 1h, slack: 30m, rate: 5}
objective: utility
