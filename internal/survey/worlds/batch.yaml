# Ten times the nodes and the jobs of a batch log, most of which are wider than a node. It is full at the day's peak.
version: 1
sites:
  - name: cluster
    hosts:
      - count: {{times 100}}
        cores: 4
        power: dell-r240
        start: on
        off: {watts: 5, enter: {time: 2m, joules: 6000}, wake: {time: 6m, joules: 40000}}
workload: {trace: batch.csv, batch_log: true, until: done}
queue: {easy: true}
objective: slowdown
training: {shortlist: 64}
