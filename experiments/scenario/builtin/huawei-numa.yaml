# The benchmark of VMAgent and SPANE (arXiv 2504.14946). Its test is a list of episodes:
# joulegym compare huawei-numa --trace PATH --episodes FILE
version: 1
description: waiting time on the Huawei Cloud VM trace, on 5 hosts of two NUMA nodes
sites:
  - name: lab
    hosts:
      - count: 5
        cores: 80
        memory: 180GiB
        numa: {nodes: 2, split_above: 10GiB}
        power: huawei-rh2288h-v3
        start: on
workload:
  about: >-
    Download data/Huawei-East-1-lt.csv from github.com/ChanTinPing/SPANE, and credit
    Huawei Cloud (Sheng et al., arXiv 2112.04785; CC BY-NC 4.0).
  first_job: 70000 # where the test rows begin
  jobs: 1000
  until: placed
agents:
  idle_shutdown: off
objective: wait
training:
  train: {first_job: 0, jobs: 50000}
  validation: {first_job: 50000, jobs: 20000}
  episode: {after_block: 40}
  trim: 0.1
policies:
  compare: [first-fit, balance-fit]
