# The scenario batch, with nodes that stop when idle. Their figures are those of the default NASA platform of SPARS
# (Amrizal et al., arXiv 2512.13268): waking takes 45 minutes at 190 W, and stopping 30 minutes at 9 W.
version: 1
description: idle timeouts on a batch log, with nodes that are slow to wake
sites:
  - name: cluster
    hosts:
      - type: node
        cores: 1
        power: [190, 190, 190, 190, 190, 190, 190, 190, 190, 190, 190]
        start: on
        off:
          watts: 9
          enter: {time: 1800s, joules: 16200}
          wake: {time: 2700s, joules: 513000}
workload:
  about: >-
    Logs in the Standard Workload Format are in the Parallel Workloads Archive,
    https://www.cs.huji.ac.il/labs/parallel/workload/. A dump of Slurm's sacct serves too.
  batch_log: true
  first_job: 0 # so a run starts with its first job
queue: {easy: true}
migration: off
power: {review: 10m}
agents:
  idle_shutdown: {after: 300s}
policies:
  default: fcfs
  compare: [fcfs, "fcfs+timeout:after=1h", fcfs+planned, "fcfs+planned:after=1h"]
training:
  features: [batch]
  shortlist: 256
  cmaes: {place: false, power: true}
  ppo: {place: false, power: true}
  dqn: {place: false, power: true}
