# Ten times the hosts and the workflows, of 20 jobs each.
version: 1
sites:
  - {name: hall, hosts: [{count: {{times 40}}, cores: 56, power: dell-r740}]}
workload: {trace: graphs.csv, until: done}
