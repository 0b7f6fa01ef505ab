# As batch, but always on the same 40 nodes: the queue is ten times as long.
version: 1
sites:
  - name: cluster
    hosts: [{count: 40, cores: 4, power: dell-r240, start: on, off: {watts: 5, wake: {time: 6m, joules: 40000}}}]
workload: {trace: batch.csv, batch_log: true, jobs: {{times 1000}}, until: done}
queue: {easy: true}
