# A cluster as its administrator knows it. Give it a log with --trace.
version: 1
sites:
  - name: cluster
    hosts:
      - count: 25
        cores: 32
        memory: 128GiB
        power: dell-r730  # or your own watts at 0, 10, ... 100% load
        start: on
        off:
          watts: 10
          enter: {time: 1m, joules: 6000}
          wake: {time: 5m, joules: 45000}
workload:
  zone: Europe/Berlin
  batch_log: true
policies: {default: fcfs}
