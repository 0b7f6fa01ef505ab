# Round numbers, for working by hand. The hosts at home are too small for a process.
version: 1
sites:
  - name: lab
    hosts:
      - &host {count: 7, cores: 1, mips: 1000, start: on, power: [100, 110, 120, 130, 140, 150, 160, 170, 180, 190, 200]}
      - {<<: *host, count: 1}
  - name: home
    hosts: [{<<: *host, count: 2, cores: 0.5}]
links: {bandwidth: 100MB/s, local: {bandwidth: 100MB/s}}
workload:
  to: 1s
  until: done
  applications:
    - at: 0s
      origin: home
      components: [{name: rank, cores: 1, memory: 100MB, work: 1e6}]
agents:
  idle_shutdown: off
  sentinel: {snapshot_every: 100s, serialize: 100MB/s}
policies: {default: single-site}
