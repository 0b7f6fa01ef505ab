package workload

import "time"

// Class is how the components of an application share time, after Weissman's "Metascheduling".
type Class uint8

// The classes of application. A parallel application is Concurrent or Overlapped, with replicas
// of one component.
const (
	// Concurrent components start together; each computes, then communicates.
	Concurrent Class = iota
	// Overlapped components start together; each communicates while it computes.
	Overlapped
	// Pipeline components run one after another, each handing its data to the next.
	Pipeline
)

// Anywhere is the Site of a component that is not pinned.
const Anywhere = -1

// App is a job of several components, each of which runs in its own VM.
type App struct {
	Name       string
	Class      Class
	Components []Component
	Edges      []Edge // in a Pipeline, only from a component to the next
}

// Component is one part of an App.
type Component struct {
	Demand Resources
	Work   float64 // million instructions; if 0, it computes for the job's Duration
	Site   int     // the site that it is pinned to, or Anywhere

	Speedups []float64 // for each site, how much faster it computes there than the cores' speed says; may be nil
}

// Speedup returns how much faster it computes at a site than the cores' speed says.
func (c *Component) Speedup(site int) float64 {
	if c.Speedups == nil {
		return 1
	}
	return c.Speedups[site]
}

// Edge is the traffic between two components over a whole run.
type Edge struct {
	From, To int
	Messages int64
	Bytes    int64
}

// Span returns how long a component of this class takes, given its two kinds of work.
func (c Class) Span(compute, communicate time.Duration) time.Duration {
	if c == Overlapped {
		return max(compute, communicate)
	}
	return compute + communicate
}

// Share is the part of a divisible job's work, input and output that one site takes.
type Share struct {
	Site     int
	Fraction float64
}
