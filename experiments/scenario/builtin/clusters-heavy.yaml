# After Zhang, Lesser and Shenoy, "A Multi-Agent Learning Approach to Online Distributed Resource
# Allocation" (2009). Its 1,024 nodes and four types of task are the paper's. The other figures are from
# a third party's replication, github.com/ed13santi/Online-distributed-resource-allocation. A step is a
# second, and a unit of CPU or network is a core or 1 Mbit/s. The power curve is ours.
version: 1
description: 16 clusters that share tasks of four types, which ask for 170% of their CPU
sites:
  - name: c0
    hosts: [&node {count: 32, cores: 100, network: 100Mbit/s, power: lenovo-sr665, start: on}]
    vary: &vary {cores: 50%, network: 50%}
  - {name: c1, hosts: [{<<: *node, count: 72}], vary: *vary}
  - {name: c2, hosts: [{<<: *node, count: 52}], vary: *vary}
  - {name: c3, hosts: [{<<: *node, count: 84}], vary: *vary}
  - {name: c4, hosts: [{<<: *node, count: 64}], vary: *vary}
  - {name: c5, hosts: [{<<: *node, count: 76}], vary: *vary}
  - {name: c6, hosts: [{<<: *node, count: 60}], vary: *vary}
  - {name: c7, hosts: [{<<: *node, count: 64}], vary: *vary}
  - {name: c8, hosts: [{<<: *node, count: 76}], vary: *vary}
  - {name: c9, hosts: [{<<: *node, count: 60}], vary: *vary}
  - {name: c10, hosts: [{<<: *node, count: 80}], vary: *vary}
  - {name: c11, hosts: [{<<: *node, count: 44}], vary: *vary}
  - {name: c12, hosts: [{<<: *node, count: 64}], vary: *vary}
  - {name: c13, hosts: [{<<: *node, count: 88}], vary: *vary}
  - {name: c14, hosts: [{<<: *node, count: 56}], vary: *vary}
  - {name: c15, hosts: [{<<: *node, count: 52}], vary: *vary}
links:
  topology: ring
  latency: 1s
  edges: [{between: [c3, c12]}, {between: [c4, c11]}]
routing: {report_every: 1s}
workload:
  to: 8000s
  tasks:
    step: 1s
    per: 1s
    types:
      - {name: ordinary, cores: 9, network: 8Mbit/s, utility: 1, sizes: poisson, duration: 20s, max_wait: 10s,
         at: {c5: 40, c6: 28, c9: 32, c10: 28}}
      - {name: compute-intensive, cores: 45, network: 8Mbit/s, utility: 5, sizes: poisson, duration: 30s, max_wait: 10s,
         at: {c5: 4, c6: 4, c9: 16, c10: 24}}
      - {name: io-intensive, cores: 15, network: 48Mbit/s, utility: 6, sizes: poisson, duration: 35s, max_wait: 10s,
         at: {c5: 20, c6: 16, c9: 4, c10: 8}}
      - {name: demanding, cores: 47, network: 43Mbit/s, utility: 25, sizes: poisson, duration: 50s, max_wait: 10s,
         at: {c5: 8, c6: 4, c9: 8, c10: 6}}
agents: {idle_shutdown: off}
objective: utility
policies:
  default: fal+even-fit
  compare: [greedy, central, threshold, fal]
measure: {warmup: 7000s, sample_every: 20s, log: timeline}
training: {algo: fal}
