package ledger

import "github.com/joulegym/joulegym/power"

// Activity is what a host's draw goes to. An Account has a meter for each, but Working has what the others leave.
type Activity uint8

// The activities.
const (
	Idle     Activity = iota // on, with no running job
	Changing                 // waking or stopping
	Resting                  // off, asleep or failed
	Working                  // it runs a job
)

// ActivityOf returns the activity of a host.
func ActivityOf(state power.State, runsJobs bool) Activity {
	switch {
	case state == power.On && runsJobs:
		return Working
	case state == power.On:
		return Idle
	case state == power.Waking || state == power.Stopping:
		return Changing
	}
	return Resting
}
