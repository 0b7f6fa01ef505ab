# What the idle agent saves on grid200, and the delay that it adds.
version: 1
scenario: grid200
policies: [first-fit]
seeds: 10
grid:
  agents.idle_shutdown.after: [off, 900s, 300s, 60s]
