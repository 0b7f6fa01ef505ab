# Ten times the GPU nodes, filled with pods that never leave.
version: 1
sites:
  - {name: cluster, hosts: [{file: nodes.csv}]}
workload: {trace: pods.csv, fill: {to: 130%, shuffle: true}}
agents: {idle_shutdown: off}
