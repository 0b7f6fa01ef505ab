package saving

import "github.com/joulegym/joulegym/env"

// Planned is Timeout under planned power: hosts wake just in time for the queued jobs, and one that those will soon
// want stays on past its timeout. See package powering.
type Planned struct {
	Timeout `yaml:",inline"`
}

// Needs returns those of Timeout, and the planning.
func (p Planned) Needs() env.Needs {
	needs := p.Timeout.Needs()
	needs.Planned = true
	return needs
}

// Clone returns p, which has no state.
func (p Planned) Clone() env.Policy { return p }
