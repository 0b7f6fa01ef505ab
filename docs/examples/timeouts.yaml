# The energy and the waiting of each idle timeout on cluster.yaml. Give it a log with --trace.
version: 1
scenario: cluster.yaml
policies: [fcfs]
grid:
  agents.idle_shutdown.after: [off, 4h, 1h, 15m, 5m]
