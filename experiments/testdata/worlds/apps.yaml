# Applications of each class on two unequal sites, guarded by sentinels.
version: 1
sites:
  - {name: a, hosts: [{count: 4, cores: 6, memory: 16GiB, power: dell-r240}]}
  - {name: b, hosts: [{count: 3, cores: 12, memory: 32GiB, power: dell-r710}]}
links: {latency: 10ms, bandwidth: 1Gbit/s}
vms: {boot: 10s}
workload:
  to: 2h
  until: done
  applications:
    - class: pipeline
      per_hour: 8
      components: [{name: read, site: a, cores: 1, memory: 1GiB, work: 4e5}, {name: sum, cores: 4, memory: 2GiB, work: 3e6}]
      edges: {from: read, to: sum, data: 2GB}
    - class: parallel
      per_hour: 8
      spread: 0.5
      components: {name: rank, replicas: 5, cores: 3, memory: 2GiB, work: 5e6}
      edges: {from: rank, to: rank, data: 1GB, messages: 1000}
    - {overlap: true, per_hour: 8, duration: 8m, components: [{cores: 2, memory: 1GiB, replicas: 2}, {cores: 6, memory: 4GiB}]}
migration: {mode: timed}
agents: {sentinel: on}
