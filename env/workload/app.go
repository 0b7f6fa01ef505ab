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
	// Graph components each run once those have ended that have an edge to them. Scenario files call it a workflow.
	Graph
)

// Staged reports whether components wait for others to end, and so do not all run together.
func (c Class) Staged() bool { return c == Pipeline || c == Graph }

// Anywhere is the Site of a component that is not pinned.
const Anywhere = -1

// App is a job of several components, each of which runs in its own VM.
type App struct {
	Name       string
	Class      Class
	Components []Component
	Edges      []Edge // in a Pipeline, only from a component to the next; in a Graph, only to a later one
}

// Children returns for each component those that wait for it to end, or nil if they all run together.
func (a *App) Children() [][]int {
	if !a.Class.Staged() {
		return nil
	}
	children := make([][]int, len(a.Components))
	for i := 1; i < len(children) && a.Class == Pipeline; i++ {
		children[i-1] = []int{i}
	}
	for i := 0; i < len(a.Edges) && a.Class == Graph; i++ {
		children[a.Edges[i].From] = append(children[a.Edges[i].From], a.Edges[i].To)
	}
	return children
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
