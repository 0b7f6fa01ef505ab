version: 1
scenario: lab.yaml
set: {workload.to: 12h, measure.sample_every: 6h}
policies: [first-fit, random, least-power]
seeds: 1
grid:
  workload.from: [0, 6h]
