# A month of 1,000 hosts that are about two thirds full, each of which fails once in that time.
version: 1
sites:
  - hosts:
      - {count: 500, cores: 16, memory: 64GiB, network: 10Gbit/s, power: dell-r620}
      - {count: 500, cores: 12, memory: 48GiB, network: 10Gbit/s, power: dell-r710}
workload:
  to: 30d
  until: done
  applications:
    - {per_hour: 120, spread: 0.7, components: {cores: 4, memory: 8GiB, work: 2.2e8}}
    - per_hour: 8
      spread: 0.5
      components: {name: rank, replicas: 8, cores: 8, memory: 16GiB, work: 8e8}
      edges: {from: rank, to: rank, data: 10GB}
failures:
  hosts: {mtbf: 30d, repair: 4h}
