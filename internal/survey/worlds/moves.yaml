# Ten times the hosts and the VMs, which resize as they run and may migrate.
version: 1
sites:
  - name: hall
    vary: {cores: 20%, memory: 20%}
    hosts:
      - {count: {{times 30}}, cores: 16, memory: 64GiB, power: dell-r620}
      - {count: {{times 30}}, cores: 12, memory: 48GiB, power: hp-dl380-g7}
workload:
  to: 1d
  elastic: {per_hour: {{times 100}}, host: {cores: 9, memory: 36GiB}, resize: true}
migration: {mode: timed, bandwidth: 10Gbit/s}
