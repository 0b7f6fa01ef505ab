# Training runs on GPUs that can be capped. Each host stands for one NVIDIA V100, and each job for a run of ResNet-50 on
# ImageNet at a batch size of 256. The speeds and busy watts are measured: You et al., "Zeus" (NSDI 2023), from
# github.com/ml-energy/zeus (Apache-2.0). The 30 W at idle, and the jobs, are assumed.
version: 1
description: eight GPUs with power caps of 125 to 250 W
sites:
  - name: lab
    hosts:
      - count: 8
        cores: 1
        power: [30, 49, 68, 87, 106, 125, 144, 163, 182, 201, 220] # at a cap of 250 W
        levels:
          - {speed: 95%, watts: [30, 185]}   # 200 W
          - {speed: 84.7%, watts: [30, 145]} # 150 W
          - {speed: 69.4%, watts: [30, 122]} # 125 W
workload:
  to: 7d
  until: done
  arrivals:
    per_hour: 1.5
    flavours: [{cores: 1, lifetime: 1h, spread: 0.5}]
policies:
  compare: [performance, powersave]
