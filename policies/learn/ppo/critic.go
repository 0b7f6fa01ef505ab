package ppo

import (
	"github.com/joulegym/joulegym/env/features"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const stateSize = features.StateSize

// course is a roll-out less the mean of the roll-outs of its episode, mark by mark. Most of a return is the
// luck of the arrivals, which those share, so the difference is what the choices made. After Mao et al. (2019).
type course struct {
	rewards []float64            // from each mark to the next
	states  [][stateSize]float64 // at each mark. The last is zero if the episode truly ended there.
}

// coursesOf returns the courses of the roll-outs of one episode. One that ends early earns nothing more.
func coursesOf(group []rollout) []course {
	marks, goesOn := 0, true
	for i := range group {
		marks, goesOn = max(marks, len(group[i].marks)), goesOn && !group[i].terminated
	}
	for i := range group {
		if !group[i].terminated { // nothing is known of what came after it was cut short
			marks = min(marks, len(group[i].marks))
		}
	}
	courses, mean := make([]course, len(group)), course{make([]float64, marks-1), make([][stateSize]float64, marks)}
	for i := range group {
		c, own := course{make([]float64, marks-1), make([][stateSize]float64, marks)}, group[i].marks
		for m := range min(marks, len(own)) {
			if m > 0 {
				c.rewards[m-1] = own[m].earned - own[m-1].earned
			}
			for j, x := range own[m].state {
				if m < marks-1 || goesOn {
					c.states[m][j] = float64(x)
				}
			}
		}
		mean.add(1/float64(len(group)), c)
		courses[i] = c
	}
	for i := range courses {
		courses[i].add(-1, mean)
	}
	return courses
}

func (c *course) add(factor float64, other course) {
	floats.AddScaled(c.rewards, factor, other.rewards)
	for m := range c.states {
		floats.AddScaled(c.states[m][:], factor, other.states[m][:])
	}
}

// advantages is generalised advantage estimation (Schulman et al., 2016), for each interval of a course.
func (c *course) advantages(critic []float64, discount, lambda float64) []float64 {
	result, ahead := make([]float64, len(c.rewards)), 0.0
	for m := len(result) - 1; m >= 0; m-- {
		miss := c.rewards[m] + discount*floats.Dot(critic, c.states[m+1][:]) - floats.Dot(critic, c.states[m][:])
		ahead = miss + discount*lambda*ahead
		result[m] = ahead
	}
	return result
}

// critic values a state by a linear function, fitted by least squares to the returns of the last few iterations.
type critic struct {
	Weights [stateSize]float64
	Squares [stateSize * stateSize]float64 // sums of the products of states
	Returns [stateSize]float64             // sums of states times returns
}

func (k *critic) fit(courses []course, discount float64) {
	const memory, ridge = 0.9, 1e-3
	squares, returns := mat.NewSymDense(stateSize, k.Squares[:]), mat.NewVecDense(stateSize, k.Returns[:])
	squares.ScaleSym(memory, squares)
	returns.ScaleVec(memory, returns)
	for _, c := range courses {
		for m, advantage := range c.advantages(k.Weights[:], discount, 1) {
			state := c.states[m][:]
			squares.SymRankOne(squares, 1, mat.NewVecDense(stateSize, state))
			floats.AddScaled(k.Returns[:], advantage+floats.Dot(k.Weights[:], state), state)
		}
	}
	damped := mat.NewSymDense(stateSize, nil)
	damped.CopySym(squares)
	for j := range stateSize {
		damped.SetSym(j, j, damped.At(j, j)*(1+ridge)+1e-6)
	}
	var cholesky mat.Cholesky
	if cholesky.Factorize(damped) {
		_ = cholesky.SolveVecTo(mat.NewVecDense(stateSize, k.Weights[:]), returns) // it only warns of ill condition
	}
}
