# Ten times the hosts and the jobs. Hosts have levels and can sleep, and idle VMs are used again.
version: 1
sites:
  - name: hall
    hosts:
      - &host
        count: {{times 30}}
        cores: 16
        memory: 64GiB
        power: dell-r620
        sleep: {watts: 8, enter: {time: 10s, joules: 900}, wake: {time: 40s, joules: 6000}}
        levels: [{speed: 80%, watts: [50, 180]}, {speed: 55%, watts: [45, 130]}]
      - {<<: *host, cores: 24}
vms: {boot: 20s, reuse: true}
workload:
  to: 1d
  arrivals:
    per_hour: {{times 400}}
    swing: 0.6
    flavours:
      - {cores: 1, memory: 2GiB, lifetime: 10m, spread: 1}
      - {cores: 2, memory: 8GiB, lifetime: 20m, spread: 1}
      - {cores: 6, memory: 12GiB, lifetime: 15m, spread: 1}
true_lifetimes: true
