# The two clusters of Fukuda's AgentTeamwork (NSF report 0438193, 2006): their nodes, memory and links are
# the report's. It gives no jobs, failure rates or costs, so the rest is ours:
# - No SPECpower result is that old, so the nodes draw as the oldest server in the catalogue.
# - They are shared campus machines: each crashes or is rebooted about once a fortnight, and is back after
#   four hours on average.
# - A process fills most of a node, and Java writes its state out at 20 MB/s.
# - Jobs take 12 hours to 2 days, and ask for a little under half of the nodes' time. On 3,200 MIPS, an
#   hour is 1.152e7 million instructions.
version: 1
description: a month of long multi-process jobs on two small clusters whose hosts crash
sites:
  - name: ethernet
    local: {latency: 100us, bandwidth: 1Gbit/s}
    hosts: [{count: 24, cores: 1, mips: 3200, memory: 512MB, power: hp-ml110-g4}]
  - name: myrinet
    local: {latency: 10us, bandwidth: 2Gbit/s}
    hosts: [{count: 8, cores: 1, mips: 2800, memory: 512MB, power: hp-ml110-g4}]
links: {latency: 1ms, bandwidth: 100Mbit/s}
workload:
  to: 30d
  until: done
  applications:
    - name: ray-tracing
      class: parallel
      per_hour: 0.02
      spread: 0.3
      components: [{name: rank, replicas: 16, cores: 1, memory: 400MB, work: 1.4e8}]
      edges: [{from: rank, to: rank, data: 1GB, messages: 10000}]
    - name: molecular-dynamics
      class: parallel
      per_hour: 0.03
      spread: 0.3
      components: [{name: rank, replicas: 8, cores: 1, memory: 400MB, work: 2.8e8}]
      edges: [{from: rank, to: rank, among: all, data: 2GB, messages: 100000}]
    - name: heat-diffusion
      class: parallel
      per_hour: 0.02
      spread: 0.3
      components: [{name: rank, replicas: 4, cores: 1, memory: 400MB, work: 5.5e8}]
      edges: [{from: rank, to: rank, data: 20GB, messages: 1000000}]
failures:
  hosts: {mtbf: 14d, repair: 4h}
agents:
  sentinel: {snapshot_every: auto, serialize: 20MB/s}
policies:
  default: metascheduler
  compare: [single-site, metascheduler]
measure: {sample_every: 1h}
training:
  # A roll-out is a month of snapshots, with few placements in it.
  cmaes: {iterations: 5, population: 8, jobs: 1}
