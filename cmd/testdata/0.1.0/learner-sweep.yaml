version: 1
scenario: lab.yaml
set: {workload.to: 12h}
policies: [lifetime-aware]
