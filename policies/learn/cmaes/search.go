package cmaes

import (
	"math"
	"math/rand/v2"
	"runtime"

	"gonum.org/v1/gonum/optimize"
)

// search turns gonum's CMA-ES, which wants to drive the evaluations, into one that is asked for a
// generation and told its losses. It starts from a standard normal distribution.
type search struct {
	asked   chan optimize.Task
	answers chan optimize.Task
	tasks   []optimize.Task
}

func newSearch(dimensions, population int, rng *rand.Rand) *search {
	s := &search{make(chan optimize.Task, population), make(chan optimize.Task, population), make([]optimize.Task, population)}
	// gonum samples without its step size, which only scales the covariance update: 1 leaves that as published.
	method := &optimize.CmaEsChol{InitStepSize: 1, Population: population, StopLogDet: math.NaN(), ForgetBest: true, Src: rng}
	method.Init(dimensions, population)
	slots := make([]optimize.Task, population)
	for i := range slots {
		slots[i].Location = &optimize.Location{X: make([]float64, dimensions)}
	}
	go method.Run(s.asked, s.answers, slots)
	runtime.AddCleanup(s, func(answers chan optimize.Task) {
		answers <- optimize.Task{Op: optimize.PostIteration}
		close(answers)
	}, s.answers)
	s.receive()
	return s
}

func (s *search) receive() {
	for i := range s.tasks {
		s.tasks[i] = <-s.asked
	}
}

// tell answers the open generation, and opens the next.
func (s *search) tell(losses []float64) {
	for i, task := range s.tasks {
		task.F = losses[i]
		s.answers <- task
	}
	next := <-s.asked
	next.Op = optimize.MajorIteration // also where gonum would give up, its distribution having collapsed
	s.answers <- next
	s.receive()
}
