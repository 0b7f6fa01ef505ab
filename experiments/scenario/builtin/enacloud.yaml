# A setting for Li et al., "EnaCloud" (IEEE CLOUD 2009). The workload is ours: it keeps 20 to 40 hosts
# busy for 600 minutes, as in the paper's slides.
version: 1
description: VMs of any size on 60 ML110 hosts with instant migration; resizing is a switch
sites:
  - name: pool
    hosts:
      - {count: 60, cores: 2, memory: 4096MB, power: hp-ml110-g4}
workload:
  to: 900m
  elastic:
    per_hour: 72
    host: {cores: 2, memory: 4096MB}
    least: 5%
    most: 60%
    lifetime: 60m
    resize: false
migration: {mode: instant, joules_per_mb: 1.5}
agents:
  idle_shutdown: {after: 0}
policies:
  compare: [first-fit, best-fit, enacloud]
measure: {warmup: 300m}
