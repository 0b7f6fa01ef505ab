// Package recovery holds the agents that bring jobs back after failures: the progress monitor, which
// begins a silent job again, and AgentTeamwork's agents, which resume it from a snapshot.
//
// Neither simulates reports or pings one by one. They work out when silence would be noticed once
// something has failed.
package recovery
