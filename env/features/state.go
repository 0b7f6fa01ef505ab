package features

import "github.com/joulegym/joulegym/env"

// StateSize is the length of a State.
const StateSize = 24

// State sums up the acting site, for a learner's estimate of what is to come. Most of it is sums over the
// powered hosts, since each host adds its own part to the energy to come.
type State [StateSize]float32

// State returns the state at the open decision, or at the end of the episode.
func (s *Scene) State(o *env.Observation) (state State) {
	v := s.site(o)
	for powered := range o.Powered() {
		h := v.host(powered)
		k, p, load := h.kind, v.lives.Host(powered), h.load()
		free := k.perLimit.of(h.Free())
		room, _ := v.room(o, h, -1, amounts{}, false)
		for j, x := range [...]float32{
			1, k.size, k.excess[0], k.excessAt(load), load * load, flag(h.residents() == 0), flag(load == 0),
			k.excessAt(p.CPU[in20m] * k.perCPU), k.excessAt(p.CPU[in2h] * k.perCPU), k.excessAt(p.CPU[in10h] * k.perCPU),
			p.Empty[in20m], p.Empty[in2h], p.Empty[in10h], p.Empty[in2d],
			free.cpu, free.memory, free.least() * free.least(), v.stranded(k, h.Free()), flag(room >= 1), lesser(room, 1),
		} {
			state[j] += x
		}
	}
	// Dividing by a constant keeps the sums linear, and within the range of a small network's inputs.
	for j := range state {
		state[j] /= float32(len(v.hosts))
	}
	t := v.readTide(o)
	state[20], state[21], state[22], state[23] = 1, squash(float32(o.QueueLen())/10), t.sin, t.cos
	return state
}
