# Ten times the hosts and the jobs, and too few hosts: the queue grows all day.
version: 1
sites:
  - name: hall
    hosts:
      - {count: {{times 10}}, cores: 56, memory: 256GiB, power: dell-r740}
      - {count: {{times 10}}, cores: 64, memory: 192GiB, power: dell-r6515, numa: {nodes: 2}}
workload: {trace: jobs.csv, until: done}
