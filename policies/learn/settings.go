package learn

import (
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/policies/internal/shortlist"
)

// Settings are the learners' part of a scenario's training section. docs/training.md describes them.
type Settings struct {
	Features  []string `yaml:"features,omitempty"`              // a kind of decision that none describes gets its default sets
	Shortlist int      `yaml:"shortlist" min:"4" max:"1000000"` // about the most candidates that are rated in a decision
	Trim      float64  `yaml:"trim" min:"0" max:"0.49"`         // share of validation episodes left out at each end

	CMAES CMAES `yaml:"cmaes"`
	PPO   PPO   `yaml:"ppo"`
	DQN   DQN   `yaml:"dqn"`
	FAL   FAL   `yaml:"fal"`
}

// Budget is what the section of each of the scorer's learners has.
type Budget struct {
	Iterations int    `yaml:"iterations" min:"0" max:"1000000"`
	Jobs       int    `yaml:"jobs" min:"0" max:"10000000"` // in the episodes of an iteration, about; 0 suits them to the scenario
	Hidden     []int  `yaml:"hidden"`
	Start      string `yaml:"start"` // Zero, a policy to imitate, or a model to go on from

	Place   bool  `yaml:"place"`
	Power   bool  `yaml:"power"`
	Migrate *bool `yaml:"migrate,omitempty"` // nil leaves it to the scenario
	Admit   bool  `yaml:"admit"`
}

// Zero is the Start of a learner that knows nothing.
const Zero = "zero"

// Kinds returns the decisions to learn, given whether migration is among them by default.
func (b *Budget) Kinds(migrates bool) (kinds env.Kind) {
	if b.Migrate != nil {
		migrates = *b.Migrate
	}
	for kind, learned := range map[env.Kind]bool{env.Place: b.Place, env.Power: b.Power, env.Migrate: migrates, env.Admit: b.Admit} {
		if learned {
			kinds |= kind
		}
	}
	return kinds
}

// CMAES sets policy search.
type CMAES struct {
	Budget     `yaml:",inline"`
	Population int     `yaml:"population" min:"4" max:"10000"`
	Spread     float64 `yaml:"spread" above:"0" max:"1000"`
}

// Gradient is what the learners that follow gradients share.
type Gradient struct {
	Budget       `yaml:",inline"`
	LearningRate float64  `yaml:"learning_rate" above:"0" max:"1"`
	Discount     *float64 `yaml:"discount,omitempty" min:"0" max:"1"` // for each new job; nil suits it to how long jobs stay
	Batch        int      `yaml:"batch" min:"4" max:"1000000"`
	Horizon      int      `yaml:"horizon" min:"1" max:"1000000"` // decisions, after which a roll-out is cut short
}

// PPO sets proximal policy optimisation.
type PPO struct {
	Gradient    `yaml:",inline"`
	Repeats     int     `yaml:"repeats" min:"2" max:"1000"` // roll-outs of each episode
	Epochs      int     `yaml:"epochs" min:"1" max:"1000"`
	Lambda      float64 `yaml:"lambda" min:"0" max:"1"`
	Clip        float64 `yaml:"clip" above:"0" max:"1"`
	Entropy     float64 `yaml:"entropy" min:"0" max:"10"` // the weight of its bonus at first
	Temperature float64 `yaml:"temperature" min:"0.001" max:"1000"`
}

// DQN sets Q-learning.
type DQN struct {
	Gradient    `yaml:",inline"`
	Exploration float64 `yaml:"exploration" min:"0" max:"1"`
	Lookahead   int     `yaml:"lookahead" min:"1" max:"100000"` // rewards summed before a target bootstraps
	Replay      int     `yaml:"replay" min:"1" max:"1000"`      // iterations whose steps are kept
	Updates     int     `yaml:"updates" min:"1" max:"1000000"`  // in each iteration
}

// FAL sets how long the sites of a grid learn their tables.
type FAL struct {
	Iterations int `yaml:"iterations" min:"0" max:"1000000"`
	Jobs       int `yaml:"jobs" min:"1" max:"10000000"` // in the episodes of an iteration, at least
}

// Defaults returns the settings of a scenario that gives none.
func Defaults() Settings {
	budget := Budget{Iterations: 100, Start: Zero, Place: true}
	longer := budget
	longer.Iterations = 200
	return Settings{
		Shortlist: shortlist.Default,
		CMAES:     CMAES{Budget: budget, Population: 24, Spread: 1},
		PPO: PPO{
			Gradient: Gradient{Budget: longer, LearningRate: 0.02, Batch: 2048, Horizon: 1_000_000},
			Repeats:  4, Epochs: 1, Lambda: 0.9, Entropy: 0.01, Clip: 0.2, Temperature: 1,
		},
		DQN: DQN{
			Gradient:    Gradient{Budget: budget, LearningRate: 0.003, Batch: 256, Horizon: 8000},
			Exploration: 0.3, Lookahead: 1, Replay: 4, Updates: 60,
		},
		FAL: FAL{Iterations: 3, Jobs: 200_000},
	}
}
