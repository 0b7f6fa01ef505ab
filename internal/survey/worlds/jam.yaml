# Ten times the jobs for the same four sites, which are always full: their queues are ten times as long.
version: 1
sites:
{{- range 4}}
  - {name: p{{.}}, vary: {cores: 30%}, hosts: [{count: 3, cores: 56, memory: 256GiB, power: dell-r740}]}
{{- end}}
links: {topology: ring, latency: 2s}
routing: {max_hops: 4}
carbon: [carbon.csv]
start: 2024-01-01
workload: {trace: jobs.csv, jobs: {{times 2000}}, until: done, slack: 2h}
