# Ten times the cells, each a short run.
version: 1
scenario: cloud
policies: [first-fit, best-fit]
seeds: 5
grid:
  workload.to: [30m]
  agents.idle_shutdown.after: [{{range times 20}}{{.}}s, {{end}}1h]
