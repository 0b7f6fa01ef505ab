version: 1
sites:
  - {name: a, hosts: [&node {count: 2, cores: 16, power: dell-r620, start: on}]}
  - {name: b, hosts: [*node]}
  - {name: c, hosts: [*node]}
links: {topology: ring, latency: 1s}
routing: {report_every: 1s}
workload:
  to: 600s
  tasks:
    step: 1s
    per: 2s
    types:
      - {name: cheap, cores: 4, utility: 1, duration: 20s, max_wait: 10s, at: {a: 3}}
      - {name: dear, cores: 8, utility: 20, duration: 30s, max_wait: 10s, at: {a: 0.4, b: 0.2}}
agents: {idle_shutdown: off}
objective: utility
