package cmaes

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// search is CMA-ES with the constants and the names of Hansen's tutorial (arXiv 1604.00772), and positive
// weights only. The square root of the covariance that it samples with is the Cholesky factor.
// Each dimension also has a scale of its own, after Akimoto and Hansen's diagonal decoding (arXiv 1905.05885),
// which adapts within tens of generations where a large covariance takes thousands.
type search struct {
	mean       *mat.VecDense
	sigma      float64
	widest     float64 // that sigma may be
	scales     *mat.VecDense
	covariance *mat.SymDense
	root       mat.TriDense
	pathC      *mat.VecDense // where the mean has been going
	pathSigma  *mat.VecDense // the same, as if the covariance were the identity
	generation int

	weights                            []float64 // of the better half of a generation
	muEff, cSigma, dSigma, cC, c1, cMu float64
	// muPaired is muEff for draws in opposite pairs, which partly cancel. With muEff in its place, a ranking that
	// is all noise would look like a search that overshoots, and the step size would dwindle.
	muPaired float64

	// The last generation: its standard normal draws z, and the steps y that the covariance makes of them.
	normal, steps []*mat.VecDense
}

// newSearch returns a search from a normal distribution about zero. Its step size never grows past the first:
// scores only rank, so all weights could grow with it for ever, and the search would never settle.
func newSearch(dimensions, population int, sigma float64) *search {
	vector := func() *mat.VecDense { return mat.NewVecDense(dimensions, nil) }
	s := &search{mean: vector(), sigma: sigma, widest: sigma, scales: vector(), covariance: mat.NewSymDense(dimensions, nil), pathC: vector(), pathSigma: vector()}
	for i := range dimensions {
		s.covariance.SetSym(i, i, 1)
		s.scales.SetVec(i, 1)
	}
	s.factorize()
	for range population {
		s.normal, s.steps = append(s.normal, vector()), append(s.steps, vector())
	}
	for rank := range population / 2 {
		s.weights = append(s.weights, math.Log(float64(population+1)/2/float64(rank+1)))
	}
	floats.Scale(1/floats.Sum(s.weights), s.weights)
	n, mu := float64(dimensions), 1/floats.Dot(s.weights, s.weights)
	s.muEff, s.cSigma, s.cC = mu, (mu+2)/(n+mu+5), (4+mu/n)/(n+4+2*mu/n)
	s.muPaired = 1 / (1/mu - (1-1/mu)/float64(population-1))
	s.dSigma = 1 + 2*max(0, math.Sqrt((mu-1)/(n+1))-1) + s.cSigma
	s.c1 = 2 / ((n+1.3)*(n+1.3) + mu)
	s.cMu = min(1-s.c1, 2*(mu-2+1/mu)/((n+2)*(n+2)+mu))
	return s
}

// factorize keeps the last root if rounding has left the covariance without one.
func (s *search) factorize() {
	var cholesky mat.Cholesky
	if cholesky.Factorize(s.covariance) {
		cholesky.LTo(&s.root)
	}
}

// ask draws a generation, in pairs of opposite steps. What a pair has in common then cancels, and less of the
// noise in its losses moves the mean. The second half mirrors the first, so that ties favour draws that are independent.
func (s *search) ask(rng *rand.Rand) (members [][]float64) {
	for k, z := range s.normal {
		for i := range z.Len() {
			z.SetVec(i, rng.NormFloat64())
		}
		if half := (len(s.normal) + 1) / 2; k >= half {
			z.ScaleVec(-1, s.normal[k-half])
		}
		s.steps[k].MulVec(&s.root, z)
		var x mat.VecDense
		x.MulElemVec(s.scales, s.steps[k])
		x.AddScaledVec(s.mean, s.sigma, &x)
		members = append(members, x.RawVector().Data)
	}
	return members
}

// tell updates the distribution from the losses of the generation that was last drawn.
func (s *search) tell(losses []float64) {
	order := make([]int, len(losses))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(losses[a], losses[b]) })
	n := float64(s.mean.Len())
	z, y := mat.NewVecDense(s.mean.Len(), nil), mat.NewVecDense(s.mean.Len(), nil)
	for rank, w := range s.weights {
		z.AddScaledVec(z, w, s.normal[order[rank]])
		y.AddScaledVec(y, w, s.steps[order[rank]])
	}
	var step mat.VecDense
	step.MulElemVec(s.scales, y)
	s.mean.AddScaledVec(s.mean, s.sigma, &step)
	s.adaptScales(order)
	s.generation++

	s.pathSigma.ScaleVec(1-s.cSigma, s.pathSigma)
	s.pathSigma.AddScaledVec(s.pathSigma, math.Sqrt(s.cSigma*(2-s.cSigma)*s.muPaired), z)
	length := s.pathSigma.Norm(2) / (math.Sqrt(n) * (1 - 1/(4*n) + 1/(21*n*n))) // 1 is that of a random walk
	s.sigma = min(s.sigma*math.Exp(s.cSigma/s.dSigma*(length-1)), s.widest)

	// While the step size is far too small, the covariance must not grow in its place.
	kept := 1 - s.c1 - s.cMu
	s.pathC.ScaleVec(1-s.cC, s.pathC)
	if length/math.Sqrt(1-math.Pow(1-s.cSigma, float64(2*s.generation))) < 1.4+2/(n+1) {
		s.pathC.AddScaledVec(s.pathC, math.Sqrt(s.cC*(2-s.cC)*s.muEff), y)
	} else {
		kept += s.c1 * s.cC * (2 - s.cC)
	}
	s.covariance.ScaleSym(kept, s.covariance)
	s.covariance.SymRankOne(s.covariance, s.c1, s.pathC)
	for rank, w := range s.weights {
		s.covariance.SymRankOne(s.covariance, s.cMu*w, s.steps[order[rank]])
	}
	s.factorize()
}

// adaptScales widens the dimensions in which the better members went further than the worse, and narrows the others.
func (s *search) adaptScales(order []int) {
	// A slanted valley is for the covariance to learn. The scales would chase it for ever, so they have a bound, and
	// would turn the search out of it, so they slow down once the covariance is far from round.
	const pace, bound, nearlyRound = 0.5, 10.0, 3
	least, most := math.Inf(1), 0.0
	for i := range s.scales.Len() {
		least, most = min(least, s.root.At(i, i)), max(most, s.root.At(i, i))
	}
	rate := pace / math.Sqrt(float64(s.scales.Len()+10)) * min(1, math.Pow(nearlyRound*least/most, 2))
	for i := range s.scales.Len() {
		var surplus float64
		for rank, w := range s.weights {
			good, bad := s.normal[order[rank]].AtVec(i), s.normal[order[len(order)-1-rank]].AtVec(i)
			surplus += w * (good*good - bad*bad)
		}
		s.scales.SetVec(i, min(max(s.scales.AtVec(i)*math.Exp(rate*surplus), 1/bound), bound))
	}
}
