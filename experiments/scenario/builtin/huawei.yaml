version: 1
description: energy on the Huawei Cloud VM trace, days 20 to 31, on 200 hosts
sites:
  - name: lab
    hosts:
      - {count: 200, cores: 80, memory: 180GiB, power: huawei-rh2288h-v3}
workload:
  about: >-
    Download data/Huawei-East-1-lt.csv from github.com/ChanTinPing/SPANE, and credit
    Huawei Cloud (Sheng et al., arXiv 2112.04785; CC BY-NC 4.0).
  from: 20d
  to: 31d
agents:
  idle_shutdown: {after: 300s}
training:
  # The file leaves out the VMs that outlive it, so all test VMs end within the test days.
  episode: {complete: true}
