version: 1
sites:
  - name: lab
    hosts:
      - {count: 8, cores: 32, memory: 96GiB, power: huawei-rh2288h-v3}
      - {count: 6, cores: 16, memory: 64GiB, power: dell-r620}
carbon: 300
workload: {trace: vms.csv, until: done}
migration: {budget: 5%}
agents:
  idle_shutdown: {after: 300s}
