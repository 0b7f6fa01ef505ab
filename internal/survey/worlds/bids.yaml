# As jam, with tasks of unequal worth, which leave their queues in any order.
version: 1
sites:
{{- range 2}}
  - {name: p{{.}}, hosts: [{count: 6, cores: 56, network: 100Mbit/s, power: dell-r740}]}
{{- end}}
routing: {max_hops: 1}
workload:
  to: 1h
  until: done
  tasks:
    types:
      - {rate: {{times 2000}}, cores: 9, network: 8Mbit/s, utility: 20, sizes: poisson, duration: 5m}
      - {rate: {{times 2000}}, cores: 20, network: 30Mbit/s, utility: 30, sizes: poisson, duration: 5m}
objective: utility
