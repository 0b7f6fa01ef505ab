package scenario

// Training says how learners train on the scenario.
type Training struct{}

func (t *Training) setDefaults() {}
