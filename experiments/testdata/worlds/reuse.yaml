# Reusable VMs, counted in MIPS, on hosts that sleep.
version: 1
sites:
  - hosts:
      - {count: 18, cores: 2, memory: 4096MB, power: hp-ml110-g5, start: on, sleep: {watts: 10, wake: {time: 20s, joules: 2400}}}
vms:
  boot: 30s
  overhead: 2%
  reuse: true
  warm: [{mips: 2000, memory: 1024MB}, {mips: 500, memory: 512MB}]
workload:
  to: 2h
  until: done
  arrivals:
    per_hour: 90
    flavours:
      - {mips: 2000, memory: 1024MB, lifetime: 10m}
      - {mips: 500, memory: 512MB, lifetime: 10m}
      - {mips: 1500, memory: 2048MB, lifetime: 10m}
migration: {mode: instant, budget: 20%}
agents:
  idle_shutdown: {hosts_to: sleep}
