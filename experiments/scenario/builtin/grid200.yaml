# The grid of Alwada'n et al., "Enhanced Power Utilization for Grid Resource Providers" (2020).
# As printed, its VMs do not fit its hosts. We read host MIPS as those of each of two cores, and VM
# bandwidth as 100 Mbit/s. The jobs, the boot time, the overhead and the sleep figures are ours:
# a host suspends at its idle draw, and wakes at its peak.
version: 1
description: 200 ML110 hosts with 600 reusable VMs, and a generated day with busy and quiet hours
sites:
  - name: grid
    interleave: true
    hosts:
      - &g4
        count: 100
        cores: 2
        mips: 2000
        memory: 4096MB
        network: 2Gbit/s
        power: hp-ml110-g4
        start: on
        sleep: {watts: 10, enter: {time: 5s, joules: 430}, wake: {time: 20s, joules: 2340}}
      - <<: *g4
        mips: 3000
        power: hp-ml110-g5
        sleep: {watts: 10, enter: {time: 5s, joules: 468.5}, wake: {time: 20s, joules: 2700}}
vms:
  boot: 30s
  overhead: 2%
  reuse: true
  warm:
    - &type1 {mips: 2000, memory: 1024MB, network: 100Mbit/s}
    - &type2 {mips: 1500, memory: 2048MB, network: 100Mbit/s}
    - &type3 {mips: 500, memory: 512MB, network: 100Mbit/s}
workload:
  to: 1d
  arrivals:
    per_hour: 400
    swing: 0.7
    flavours:
      - {<<: *type1, lifetime: 20m, spread: 1}
      - {<<: *type2, lifetime: 20m, spread: 1}
      - {<<: *type3, lifetime: 20m, spread: 1}
migration: {bandwidth: 1Gbit/s}
agents:
  idle_shutdown: {after: 300s, hosts_to: sleep}
measure: {sample_every: 60s}
policies:
  compare: [first-fit, best-fit, worst-fit, least-power, 'cmaes:iterations=10', 'cmaes:iterations=35,power=true']
