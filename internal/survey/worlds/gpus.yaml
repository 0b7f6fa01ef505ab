# Ten times the GPU nodes and the pods, which come and go.
version: 1
sites:
  - {name: cluster, hosts: [{file: nodes.csv}]}
workload: {trace: pods.csv}
