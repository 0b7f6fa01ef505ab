# Ten times the jobs for the same few hosts, which are always full: the queue is ten times as long.
version: 1
sites:
  - name: closet
    vary: {cores: 30%, memory: 30%}
    hosts: [{count: 12, cores: 56, memory: 256GiB, power: dell-r740}]
workload: {trace: jobs.csv, jobs: {{times 5000}}, until: done}
queue: {backfill: 8}
