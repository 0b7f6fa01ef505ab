# Applications of the three classes in Weissman, "Metascheduling: A Scheduling Model for Metacomputing
# Systems" (1998), whose components include instruments and databases that cannot move. The text gives no
# testbed, so all values are ours. They picture a national research network:
# - Each site has one kind of catalogue server, and a core does its clock rate in MIPS.
# - Backbone links carry 10 Gbit/s, campus links 1 Gbit/s, and the observatory's 200 Mbit/s.
# - Codes that were ported to the accelerated site run four times as fast there.
# - A component computes for some minutes to a few hours. On 2,500 MIPS, a core-hour is 9e6 million instructions.
# - The jobs ask for nearly two fifths of all cores, and each fits one site, pins aside.
version: 1
description: a stream of pipeline, concurrent and parallel applications over six sites with unequal links
sites:
  - {name: centre, pue: 1.2, hosts: [{count: 12, cores: 56, memory: 384GiB, power: dell-r740}]}
  - {name: accelerated, pue: 1.3, hosts: [{count: 2, cores: 64, memory: 512GiB, power: dell-r6515}]}
  - {name: university, pue: 1.6, hosts: [{count: 10, cores: 36, memory: 128GiB, power: fujitsu-rx2540-m1}]}
  - {name: institute, pue: 1.8, hosts: [{count: 16, cores: 12, memory: 96GiB, power: hp-dl380-g7}]}
  - {name: archive, pue: 1.5, hosts: [{count: 6, cores: 16, memory: 128GiB, power: dell-r620}]}
  - {name: observatory, pue: 2, hosts: [{count: 4, cores: 6, memory: 64GiB, power: dell-r240}]}
links:
  local: {latency: 50us, bandwidth: 25Gbit/s}
  edges:
    - {between: [centre, accelerated], latency: 4ms, bandwidth: 10Gbit/s}
    - {between: [centre, university], latency: 6ms, bandwidth: 10Gbit/s}
    - {between: [centre, archive], latency: 10ms, bandwidth: 10Gbit/s}
    - {between: [university, institute], latency: 3ms, bandwidth: 1Gbit/s}
    - {between: [archive, institute], latency: 12ms, bandwidth: 1Gbit/s}
    - {between: [institute, observatory], latency: 25ms, bandwidth: 200Mbit/s}
vms: {boot: 30s}
workload:
  to: 3d
  until: done
  applications:
    - name: sky-survey
      class: pipeline
      per_hour: 1.5
      origin: observatory
      spread: 0.5
      components:
        - {name: observe, site: observatory, cores: 2, memory: 8GiB, work: 6e6}
        - {name: calibrate, cores: 6, memory: 32GiB, work: 2e7}
        - {name: classify, cores: 12, memory: 48GiB, work: 1.2e8, speedup: {accelerated: 4}}
        - {name: ingest, site: archive, cores: 4, memory: 16GiB, work: 5e6}
      edges:
        - {from: observe, to: calibrate, data: 40GB}
        - {from: calibrate, to: classify, data: 4GB}
        - {from: classify, to: ingest, data: 1GB}
    - name: coupled-climate
      class: concurrent
      per_hour: 1
      spread: 0.5
      components:
        - {name: atmosphere, replicas: 2, cores: 12, memory: 48GiB, work: 2.2e8, speedup: {accelerated: 4}}
        - {name: ocean, replicas: 4, cores: 12, memory: 48GiB, work: 1.1e8}
        - {name: coupler, cores: 4, memory: 16GiB, work: 1e7}
      edges:
        - {from: atmosphere, to: atmosphere, data: 200GB, messages: 500000}
        - {from: ocean, to: ocean, data: 100GB, messages: 200000}
        - {from: atmosphere, to: coupler, data: 10GB, messages: 2000}
        - {from: ocean, to: coupler, data: 5GB, messages: 2000}
    - name: steered-flow
      class: concurrent
      overlap: true
      per_hour: 1.5
      spread: 0.5
      components:
        - {name: meshes, site: archive, cores: 2, memory: 16GiB, work: 4e6}
        - {name: solver, replicas: 4, cores: 12, memory: 32GiB, work: 8e7}
        - {name: render, cores: 8, memory: 32GiB, work: 1e8, speedup: {accelerated: 4}}
      edges:
        - {from: meshes, to: solver, data: 10GB, messages: 1000}
        - {from: solver, to: solver, data: 50GB, messages: 300000}
        - {from: solver, to: render, data: 50GB, messages: 10000}
    - name: ensemble
      class: parallel
      per_hour: 1.5
      spread: 0.5
      components:
        - {name: master, cores: 2, memory: 8GiB, work: 2e6}
        - {name: member, replicas: 32, cores: 6, memory: 12GiB, work: 5.4e7}
      edges:
        - {from: master, to: member, data: 200MB, messages: 100}
policies:
  default: metascheduler
  compare: [single-site, metascheduler, "metascheduler:energy_weight=1"]
training:
  # Every roll-out plans all its applications, which costs far more than placing them.
  cmaes: {iterations: 5, population: 8, jobs: 1}
