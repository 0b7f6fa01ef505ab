# Ten times the sites and the applications.
version: 1
sites:
{{- range times 6}}
  - {name: p{{.}}, vary: {cores: 30%, seed: {{.}}}, hosts: [{count: 6, cores: 16, mips: 2{{digit .}}00, memory: 64GiB, power: dell-r620}]}
{{- end}}
links: {topology: ring, extra: 1, latency: 5ms, bandwidth: 1Gbit/s, local: {latency: 50us, bandwidth: 25Gbit/s}}
workload:
  to: 12h
  until: done
  applications:
    - name: chain
      class: pipeline
      per_hour: {{times 4}}
      spread: 0.5
      components: [{name: a, cores: 2, work: 5e6}, {name: b, cores: 8, work: 4e7}, {name: c, cores: 4, work: 1e7}]
      edges: [{from: a, to: b, data: 10GB}, {from: b, to: c, data: 1GB}]
    - name: ranks
      class: parallel
      per_hour: {{times 4}}
      spread: 0.5
      components: [{name: rank, replicas: 12, cores: 4, memory: 4GiB, work: 4e7}]
      edges: [{from: rank, to: rank, data: 1GB, messages: 10000}]
    - name: diamond
      class: workflow
      per_hour: {{times 2}}
      spread: 0.5
      components: [{name: split, cores: 2, work: 2e6}, {name: map, replicas: 5, cores: 4, work: 2e7}, {name: join, cores: 2, work: 4e6}]
      edges: [{from: split, to: map, data: 1GB}, {from: map, to: join, data: 200MB}]
