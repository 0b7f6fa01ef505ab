package scorer

import (
	"maps"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/sidetable"
	"github.com/joulegym/joulegym/internal/nn"
)

// Policy plays one episode with a model.
type Policy struct {
	model  *Model
	memory *env.Memory
	scene  *features.Scene
	heads  []head                    // one for each of the model's networks
	sites  sidetable.ByID[*siteList] // by the site of a pool's first host
	rated  int                       // rows so far
	// listens is false where nothing needs the forecasts of the scene, which cost as much as the simulation.
	listens bool
}

// head is a network at work.
type head struct {
	Decision
	set     env.Features
	weights []float32
	batch   *nn.Batch

	ranking *grid.Ranking    // if its set is Steady
	view    *env.Observation // that it is ranking for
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

// Policy returns a policy for one episode.
func (m *Model) Policy() *Policy { return m.policy(&env.Memory{}) }

// PolicyWithState returns a policy for one episode that can also be asked for its State.
func (m *Model) PolicyWithState() *Policy {
	p := m.Policy()
	p.listens = true
	return p
}

func (m *Model) policy(memory *env.Memory) *Policy {
	p := &Policy{model: m, memory: memory, scene: features.SceneOf(memory, &m.Profile)}
	for i, n := range m.Networks {
		p.listens = p.listens || n.listens
		p.heads = append(p.heads, head{Decision: Decision{Network: i}, set: n.set.With(memory), weights: m.Part(m.Weights, i), batch: nn.NewBatch(n.Shape)})
	}
	if m.network(env.Place) >= 0 {
		p.scene.Destination = p.choose
	}
	return p
}

// Clone returns an independent copy, or nil if a feature set remembers something that cannot be copied.
func (p *Policy) Clone() env.Policy {
	memory := p.memory.Clone()
	if memory == nil {
		return nil
	}
	c := p.model.policy(memory)
	c.listens = p.listens
	for id, s := range p.sites {
		if s != nil {
			*c.sites.At(id) = &siteList{s.hosts.Clone(), review{s.review.began, maps.Clone(s.review.targets)}}
		}
	}
	return c
}

// Needs returns the decisions that the model was trained for.
func (p *Policy) Needs() (needs env.Needs) {
	for i := range p.model.Networks {
		needs.Kinds |= p.model.Networks[i].kind()
		needs.Queue = max(needs.Queue, p.model.Networks[i].set.Queue)
	}
	return needs
}

// Hears returns the events that the features and the shortlists need.
func (p *Policy) Hears() grid.EventKinds {
	if !p.listens {
		return 0
	}
	return p.memory.Hears() | grid.Events(grid.Freed)
}

// Listen keeps the features and the shortlists up to date.
func (p *Policy) Listen(o *env.Observation, e *env.Event) {
	if !p.listens {
		return
	}
	if site := o.Host(0).Site(); e.Kind == grid.Freed && site < len(p.sites) && p.sites[site] != nil {
		p.sites[site].hosts.NoteFreed(e.Host)
	}
	p.memory.Listen(o, e)
}

// Act takes the candidate with the best score.
func (p *Policy) Act(o *env.Observation) env.Action { return p.Take(o, p.choose(o)) }

func (p *Policy) choose(o *env.Observation) (candidate int) {
	if h := &p.heads[p.model.network(o.Kind())]; h.set.Steady {
		return p.rank(o, h)
	}
	h := p.list(o)
	if len(h.Candidates) == 1 {
		return h.Candidates[0]
	}
	p.rate(o, h)
	return h.Candidates[Best(h.Scores)]
}

// rank returns the best of all hosts, for a head whose scores last until a host changes.
func (p *Policy) rank(o *env.Observation, h *head) int {
	if h.ranking == nil {
		h.ranking = grid.NewRanking(func(_ *grid.Pool, _ *env.VM, c int) float64 {
			h.Candidates = append(h.Candidates[:0], c)
			p.forward(h.view, h)
			return -float64(h.Scores[0])
		})
	}
	h.view = o
	return h.ranking.Best(o.Pool, o.VM())
}

// Score scores a shortlist of the open decision's candidates, and any others that it is given. Take must follow.
func (p *Policy) Score(o *env.Observation, others ...int) *Decision {
	h := p.list(o)
	for _, c := range others {
		if !slices.Contains(h.Candidates, c) { // in the middle, since the pass must stay at its end
			h.Candidates = slices.Insert(h.Candidates, oneIf(h.Candidates[0] == o.Pass().Candidate), c)
		}
	}
	p.rate(o, h)
	return &h.Decision
}

// Take returns the action for a candidate.
func (p *Policy) Take(o *env.Observation, candidate int) env.Action {
	if o.Migrating() {
		p.scene.NoteMove(o, candidate)
		p.site(o).review.noteMove(o.Host(candidate).ID())
	}
	return env.Action{Candidate: candidate}
}

func (p *Policy) list(o *env.Observation) *head {
	h := &p.heads[p.model.network(o.Kind())]
	h.Candidates = p.shortlist(o, h.Candidates[:0])
	return h
}

func (p *Policy) forward(o *env.Observation, h *head) {
	h.batch.Reset()
	h.Rows = h.batch.Grow(len(h.Candidates))
	h.set.FillSome(o, h.Candidates, h.Rows, p.model.Networks[h.Network].Inputs)
	h.Scores = h.batch.Forward(h.weights)
	p.rated += len(h.Candidates)
}

func (p *Policy) rate(o *env.Observation, h *head) {
	p.forward(o, h)
	if o.Kind() == env.Migrate { // Finding the VMs and their destinations costs as much as this many rows.
		p.rated += 4*len(h.Candidates) + o.Candidates()/4
	}
	if o.Kind() == env.Place && (p.model.Shortlist > 0 || p.site(o).hosts.Crowded()) {
		p.site(o).hosts.NoteScores(h.Candidates, h.Scores)
	}
}

// Rated returns the work that it has done, in rows scored.
func (p *Policy) Rated() int { return p.rated }

// State returns the state at the open decision, or at the end of the episode. See PolicyWithState.
func (p *Policy) State(o *env.Observation) features.State { return p.scene.State(o) }

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
