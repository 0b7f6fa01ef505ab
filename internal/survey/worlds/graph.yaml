# Ten times the hosts, and one workflow of ten times the jobs, all of which wait from the start.
version: 1
sites:
  - {name: hall, hosts: [{count: {{times 40}}, cores: 56, power: dell-r740}]}
workload: {trace: graph.csv, until: done}
