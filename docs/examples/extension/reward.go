package main

import (
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/power"
)

var rentObjective = policies.DefineObjective("rent", "minus kWh, with 0.1 more for each hour that a host is on",
	func(b *ledger.Books) float64 {
		hostHours := b.Sum(ledger.HostsOn) / 3600
		return -b.Joules()/power.JoulesPerKWh - 0.1*hostHours - b.PenaltyKWh()
	})
