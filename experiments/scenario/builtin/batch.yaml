# The usual model of batch scheduling: equal nodes of one processor, as many as the log's header says. They stay on.
# For a log without a header, give their number with --set sites.0.hosts.0.count=N.
version: 1
description: queue orders on a batch log, on the machine that it comes from
sites:
  - name: cluster
    hosts:
      - type: node
        cores: 1
        power: [190, 190, 190, 190, 190, 190, 190, 190, 190, 190, 190]
        start: on
workload:
  about: >-
    Logs in the Standard Workload Format are in the Parallel Workloads Archive,
    https://www.cs.huji.ac.il/labs/parallel/workload/. A dump of Slurm's sacct serves too.
  batch_log: true
  first_job: 0 # so a run starts with its first job
queue: {easy: true}
migration: off
agents:
  idle_shutdown: off
objective: slowdown
policies:
  default: fcfs
  compare: [fcfs, sjf, saf, f1, wfp3, unicep]
training:
  shortlist: 256
  cmaes: {place: false, admit: true}
  ppo: {place: false, admit: true}
  dqn: {place: false, admit: true}
