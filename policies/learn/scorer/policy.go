package scorer

import (
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/internal/nn"
	"github.com/joulegym/joulegym/policies/internal/sidetable"
	"github.com/joulegym/joulegym/policies/lifetime"
)

// The indexes of Model.Networks.
const (
	placeNetwork = iota
	migrateNetwork
)

// Policy plays one episode with a model.
type Policy struct {
	model    *Model
	sets     []featureSet
	lives    *lifetime.Tracker
	views    sidetable.ByID[*view]   // by site
	memories sidetable.ByID[*memory] // of the views
	batches  []*nn.Batch

	options             []option
	movers              []mover
	placeRows, moveRows []float32
	decision            Decision
}

// Decision is an open decision as the scorer sees it. Its slices are valid until the next one.
type Decision struct {
	Network    int       // which of the model's scored it
	Candidates []int     // those that were scored, all allowed
	Rows       []float32 // their features
	Scores     []float32
}

// Best returns the index of the greatest score, the first of equals.
func Best(scores []float32) int {
	best := 0
	for i, s := range scores {
		if s > scores[best] {
			best = i
		}
	}
	return best
}

// Policy returns a policy for one episode. The model must have passed Check, or come from New.
func (m *Model) Policy() *Policy {
	p := &Policy{model: m, lives: lifetime.NewTracker(m.Lifetimes)}
	p.sets, _, _ = resolve(m.Features)
	for _, n := range m.Networks {
		p.batches = append(p.batches, nn.NewBatch(n.Shape))
	}
	return p
}

// Clone returns an independent copy. It must not come between Score and Take.
func (p *Policy) Clone() env.Policy {
	c := p.model.Policy()
	c.lives, c.memories = p.lives.Clone(), slices.Clone(p.memories)
	for site, m := range c.memories {
		if m != nil {
			c.memories[site] = m.clone()
		}
	}
	return c
}

// Needs returns the decisions that the model was trained for.
func (p *Policy) Needs() env.Needs {
	if len(p.model.Networks) > migrateNetwork {
		return env.Needs{Kinds: env.Place | env.Migrate}
	}
	return env.Needs{Kinds: env.Place}
}

// Hears returns the events that the lifetime forecasts need.
func (p *Policy) Hears() grid.EventKinds { return p.lives.Hears() }

// Listen keeps the lifetime forecasts up to date.
func (p *Policy) Listen(o *env.Observation, e *env.Event) { p.lives.Listen(o, e) }

// Act takes the candidate with the best score.
func (p *Policy) Act(o *env.Observation) env.Action { return p.Take(o, Best(p.Score(o).Scores)) }

// Score scores the candidates of the open decision. Take must follow.
func (p *Policy) Score(o *env.Observation) *Decision {
	v, d := p.view(o), &p.decision
	v.survey(o)
	d.Candidates = d.Candidates[:0]
	if o.Kind() == env.Migrate {
		p.scoreMoves(v, o)
		return d
	}
	if !o.Migrating() {
		v.noteArrival(o.Now())
	}
	d.Scores = p.scorePlaces(v, o, o.VM())
	d.Network, d.Rows = placeNetwork, p.placeRows
	for _, option := range p.options {
		d.Candidates = append(d.Candidates, option.candidate)
	}
	return d
}

// Take returns the action for one of the candidates that Score gave, by its index there.
func (p *Policy) Take(o *env.Observation, choice int) env.Action {
	candidate := p.decision.Candidates[choice]
	if o.Migrating() {
		p.view(o).noteMove(o.VM(), o.HostOf(o.VM()), o.Host(candidate))
	}
	return env.Action{Candidate: candidate}
}

func (p *Policy) view(o *env.Observation) *view {
	v, m := p.views.At(o.Host(0).Site()), p.memories.At(o.Host(0).Site())
	if *v == nil {
		if now := o.Now(); *m == nil || len((*m).pending) != len(o.Hosts()) {
			*m = &memory{pending: make([]pending, len(o.Hosts())), opened: now, surveyed: now, arrived: now, reviewed: now}
		}
		*v = newView(o, p.lives, p.model.Largest, *m)
	}
	return *v
}

func (p *Policy) scorePlaces(v *view, o *env.Observation, vm *env.VM) []float32 {
	p.options = v.options(o, vm, p.options[:0])
	if len(p.options) == 0 {
		return nil
	}
	stride, offset := p.model.Networks[placeNetwork].Inputs, 0
	p.placeRows = withZeros(p.placeRows[:0], len(p.options)*stride)
	for _, set := range p.sets {
		set.fill(v, o, vm, p.options, p.placeRows[offset:], stride)
		offset += len(set.columns)
	}
	return p.score(placeNetwork, p.placeRows)
}

func (p *Policy) scoreMoves(v *view, o *env.Observation) {
	d, stride := &p.decision, p.model.Networks[migrateNetwork].Inputs
	// The pass comes first, so that it wins a tie.
	d.Candidates, p.moveRows = append(d.Candidates, o.Pass().Candidate), withZeros(p.moveRows[:0], stride)
	p.movers = p.movers[:0]
	if v.reviews(o.Now()) {
		p.movers = v.movers(o, p.movers)
	}
	for _, m := range p.movers {
		if scores := p.scorePlaces(v, o, m.vm); len(scores) > 0 {
			d.Candidates, p.moveRows = append(d.Candidates, m.candidate), withZeros(p.moveRows, stride)
			v.migrateRow(o, m, p.options[Best(scores)].host, p.moveRows[len(p.moveRows)-stride:])
		}
	}
	d.Network, d.Rows, d.Scores = migrateNetwork, p.moveRows, p.score(migrateNetwork, p.moveRows)
}

func (p *Policy) score(network int, rows []float32) []float32 {
	b := p.batches[network]
	b.Reset()
	b.Add(rows)
	return b.Forward(p.model.Part(p.model.Weights, network))
}

func withZeros(s []float32, n int) []float32 {
	s = slices.Grow(s, n)[:len(s)+n]
	clear(s[len(s)-n:])
	return s
}

// StateSize is the length of a State.
const StateSize = 16

// State sums up the acting site for a learner's estimate of what is to come. It can be asked for
// at the end of an episode too.
type State [StateSize]float32

// State returns the state at the decision that was last scored, or at the end of the episode.
func (p *Policy) State(o *env.Observation) State {
	v := p.view(o)
	if o.Kind() == env.None {
		v.survey(o)
	}
	var load, waste, staying, unused float32
	for _, h := range v.powered {
		load, waste, unused = load+h.load, waste+h.kind.excessAt(h.load), unused+flag(h.residents == 0)
		staying += v.lives.Host(h.Host).CPU[in10h] * h.kind.perCPU
	}
	on, rooms := float32(len(v.powered))+1e-3, v.rooms(o)
	soft := func(x, typical float32) float32 { return x / (x + typical) }
	return State{
		1, load / on, load * load / on / on, staying / on, unused / on, soft(ramp(waste), 1), soft(on, 20),
		rooms.holders / on, lesser(rooms.most, 1), rooms.mean, soft(float32(o.QueueLen()), 10),
		v.gap, v.trend, v.rush, v.sin, v.cos,
	}
}
