# Ten times the hosts and the jobs. No two hosts are alike, and hardly two VMs.
version: 1
sites:
  - name: hall
    interleave: true
    vary: {cores: 30%, memory: 30%}
    hosts:
      - {count: {{times 30}}, cores: 56, memory: 256GiB, power: dell-r740}
      - {count: {{times 30}}, cores: 36, memory: 128GiB, power: fujitsu-rx2540-m1}
      - {count: {{times 20}}, cores: 64, memory: 192GiB, power: dell-r6515}
workload: {trace: jobs.csv}
