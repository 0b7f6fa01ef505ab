# The benchmark of FGD (Weng et al., USENIX ATC 2023), with the watts of PWR (Lettich et al., CCGrid 2025). Pods come one at
# a time and never leave. To run them in time instead, add --set workload.fill=off --set agents.idle_shutdown=on.
version: 1
description: allocation and power as Alibaba's 2023 GPU cluster fills with pods
sites:
  - name: cluster
    hosts:
      - file: openb_node_list_gpu_node.csv # beside the pod list
workload:
  about: >-
    Download a pod list, such as openb_pod_list_default.csv, and openb_node_list_gpu_node.csv into one folder, from
    cluster-trace-gpu-v2023 in github.com/alibaba/clusterdata, and credit Weng et al. (USENIX ATC 2023).
  fill: {to: 130%, shuffle: true}
migration: off
agents:
  idle_shutdown: off
policies:
  compare: [fgd, pwr, "pwr:fgd=0.9", gpu-best-fit, gpu-packing, first-fit]
training:
  cmaes: {jobs: 20000} # two fills for each member of a generation
