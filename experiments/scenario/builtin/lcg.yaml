# The log records neither the sites' hardware nor what lay between them, so both are ours. A hop is a
# job's hand-over from one site's batch system to another's, which takes far longer than a packet does.
# Give carbon series with --set carbon=FOLDER or --set 'carbon=[a.csv, b.csv]'.
version: 1
description: the LCG grid log, with a site for each of its 170 partitions
sites:
  - per_origin: {capacity: 2}
    hosts: [{cores: 2, power: hp-ml110-g4}]
links: {topology: ring, extra: 3, seed: 1, latency: 30s}
routing: {max_hops: 3, report_every: 2m}
workload:
  about: >-
    The log is LCG-2005-1.swf.gz in the Parallel Workloads Archive,
    https://www.cs.huji.ac.il/labs/parallel/workload/l_lcg/. Credit Hui Li, who provided it.
  slack: 6h
objective: wait
policies:
  default: broker
  compare: [greedy, q-routing, fal-routing, "fal-routing:route_alpha=0.5,route_zeta=0.1", broker]
training: {algo: fal}
