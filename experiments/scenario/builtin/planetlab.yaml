# The data centre of Beloglazov and Buyya (CCPE 24(13), 2012), as CloudSim's examples build it.
version: 1
description: a PlanetLab day on 800 ML110 hosts, with VMs admitted by the CPU that they use
sites:
  - name: planetlab
    interleave: true
    hosts:
      - {count: 400, cores: 2, mips: 1860, memory: 4096MB, power: hp-ml110-g4}
      - {count: 400, cores: 2, mips: 2660, memory: 4096MB, power: hp-ml110-g5}
workload:
  about: >-
    Download github.com/beloglazov/planetlab-workload-traces and name one day's folder. Credit
    CoMon (Park and Pai 2006) and Beloglazov and Buyya (2012).
overcommit: {by_use: true, memory: unlimited}
migration: {mode: timed, bandwidth: 62.5MB/s, slowdown: 10%, joules_per_mb: 0, review: 300s}
agents:
  idle_shutdown: {after: 0}
training:
  migrate: true
policies:
  compare: ['pabfd:detect=thr', 'pabfd:detect=lr', consolidate]
