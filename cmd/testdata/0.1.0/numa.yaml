version: 1
sites:
  - hosts: [{count: 6, cores: 32, memory: 96GiB, power: huawei-rh2288h-v3, numa: {nodes: 2, split_above: 20GiB}}]
workload: {trace: vms.csv, until: placed}
objective: wait
