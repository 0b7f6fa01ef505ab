package learn

// Settings are the learners' part of a scenario's training section. docs/training.md describes them.
type Settings struct {
	Features []string `yaml:"features,omitempty"`      // empty chooses by the objective
	Trim     float64  `yaml:"trim" min:"0" max:"0.49"` // share of validation episodes left out at each end

	CMAES CMAES `yaml:"cmaes"`
	PPO   PPO   `yaml:"ppo"`
	DQN   DQN   `yaml:"dqn"`
	FAL   FAL   `yaml:"fal"`
}

// Budget is what every learner's section has.
type Budget struct {
	Iterations int    `yaml:"iterations" min:"0" max:"1000000"`
	Jobs       int    `yaml:"jobs" min:"1" max:"10000000"` // in the episodes drawn for an iteration, about
	Hidden     []int  `yaml:"hidden"`
	Start      string `yaml:"start" oneof:"preset zero"`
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
	LearningRate float64 `yaml:"learning_rate" above:"0" max:"1"`
	Discount     float64 `yaml:"discount" min:"0" max:"1"`
	Batch        int     `yaml:"batch" min:"4" max:"1000000"`
	Horizon      int     `yaml:"horizon" min:"1" max:"1000000"` // decisions, after which a roll-out is cut short
}

// PPO sets proximal policy optimisation.
type PPO struct {
	Gradient    `yaml:",inline"`
	Repeats     int     `yaml:"repeats" min:"2" max:"1000"` // roll-outs of each episode
	Epochs      int     `yaml:"epochs" min:"1" max:"1000"`
	Lambda      float64 `yaml:"lambda" min:"0" max:"1"`
	Clip        float64 `yaml:"clip" above:"0" max:"1"`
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
	return Settings{
		CMAES: CMAES{Budget: Budget{Iterations: 30, Jobs: 20_000, Start: "preset"}, Population: 24, Spread: 0.25},
		PPO: PPO{
			Gradient: Gradient{Budget: Budget{Iterations: 60, Jobs: 6000, Start: "preset"}, LearningRate: 0.002, Discount: 0.99, Batch: 2048, Horizon: 8000},
			Repeats:  8, Epochs: 1, Lambda: 1, Clip: 0.2, Temperature: 0.1,
		},
		DQN: DQN{
			Gradient:    Gradient{Budget: Budget{Iterations: 60, Jobs: 12_000, Start: "preset"}, LearningRate: 0.003, Discount: 0.98, Batch: 256, Horizon: 8000},
			Exploration: 0.3, Lookahead: 1, Replay: 4, Updates: 60,
		},
		FAL: FAL{Iterations: 3, Jobs: 200_000},
	}
}
