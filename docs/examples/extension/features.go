package main

import (
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/policies"
)

var leftoverFeatures = policies.DefineFeatures(env.Features{
	Name: "leftover", Kind: env.Place, Columns: []string{"on", "cpu_left", "memory_left"},
	Row: func(o *env.Observation, candidate int, row []float32) {
		h := o.Host(candidate)
		if h.On() {
			row[0] = 1
		}
		left := h.Free().Minus(o.Want(o.VM()))
		row[1] = float32(left.CPU) / float32(h.Limit().CPU)
		row[2] = float32(left.Memory) / float32(h.Limit().Memory)
	},
})
