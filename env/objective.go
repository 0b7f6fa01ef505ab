package env

import (
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/power"
)

// Objective is what an episode is judged by; greater is better. A step's reward is the change in it, so
// the rewards add up to its final value.
type Objective struct {
	Name  string
	Doc   string
	Value func(*Books) float64
}

// Energy is the default objective.
func Energy() Objective {
	return Objective{"energy", "minus kWh, penalties included", func(b *Books) float64 {
		return -b.Joules()/power.JoulesPerKWh - b.PenaltyKWh()
	}}
}

// Objectives returns the built-in objectives.
func Objectives() []Objective {
	return []Objective{
		Energy(),
		{"wait", "minus seconds waited; a job not served counts as blocking 1,000 others for its run time",
			func(b *Books) float64 {
				return -b.Sum(grid.JobsWaiting) - b.Count(grid.BehindS) - 1000*b.Count(grid.UnservedS)
			}},
		{"utility", "utility earned by useful work",
			func(b *Books) float64 { return b.Sum(grid.Utility) }},
		{"carbon", "minus kg of CO2, with penalties at the highest intensity",
			func(b *Books) float64 { return -(b.Sum(grid.CarbonRate) + b.scale().Carbon*b.PenaltyKWh()) / 1000 }},
		{"cost", "minus money for energy, with penalties at the highest price",
			func(b *Books) float64 { return -b.Sum(grid.CostRate) - b.scale().Price*b.PenaltyKWh() }},
	}
}

// Return returns the sum of the episode's rewards so far.
func (e *Env) Return() float64 { return e.config.Objective.Value(&e.books) }

// SiteReturn returns one site's share of Return.
func (e *Env) SiteReturn(site int) float64 {
	books := &e.journal.siteBooks
	*books = e.books
	books.Account = e.grid.Sites()[site].Account()
	return e.config.Objective.Value(books)
}
