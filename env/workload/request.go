package workload

import (
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/gpu"
)

// State is where a job's VM is in its life.
type State uint8

// The states. A job counts as waiting up to Booting, and as running from Busy to Returning.
const (
	Gone      State = iota
	Pending         // at a site, to be routed
	InTransit       // between sites
	Queued
	Divided // its components are waiting, and none has started
	Booting // placed, and waiting for its host, its data, its room or its peers
	Busy
	Crashed   // lost with its host, until an agent resubmits it
	Returning // finished, its output on the way
	Idle      // kept for another job
)

// Waiting reports whether a job in this state counts as waiting.
func (s State) Waiting() bool { return s >= Pending && s <= Booting }

// Running reports whether a job in this state counts as running.
func (s State) Running() bool { return s >= Busy && s <= Returning }

// Request is what is known of a job when it is submitted. That leaves out how long it will run and what it
// will use. Every VM has these methods.
type Request struct{ job *Job }

// RequestOf returns what is known of a job.
func RequestOf(job *Job) Request { return Request{job} }

// JobOf returns the job behind a request, future and all.
func JobOf(r Request) *Job { return r.job }

var plain Detail

// Details returns the job's Detail, or an empty one. It must not be changed.
func (j *Job) Details() *Detail {
	if j.Detail == nil {
		return &plain
	}
	return j.Detail
}

// JobID returns the job's id.
func (r Request) JobID() int64 { return r.job.ID }

// Arrival returns when the job was submitted.
func (r Request) Arrival() time.Duration { return r.job.Arrival }

// Origin returns the site where it was submitted.
func (r Request) Origin() int { return int(r.job.Origin) }

// Type returns its class.
func (r Request) Type() int { return r.job.Details().Type }

// Estimate returns how long its user expects it to run, or 0.
func (r Request) Estimate() time.Duration { return r.job.Details().Estimate }

// User returns the id of its user, or 0.
func (r Request) User() int64 { return r.job.Details().User }

// Utility returns what it earns for each second of useful work.
func (r Request) Utility() float64 { return float64(r.job.Utility) }

// Expiry returns the instant from which it can no longer be placed, or Forever.
func (r Request) Expiry() time.Duration { return r.afterArrival(r.job.Details().MaxWait) }

// LatestStart returns the last instant at which it can start and meet its deadline, or Forever.
func (r Request) LatestStart() time.Duration { return r.afterArrival(r.job.Details().Slack) }

func (r Request) afterArrival(limit time.Duration) time.Duration {
	if limit == 0 {
		return Forever
	}
	return r.job.Arrival + limit
}

// Work returns the million instructions that it declares, or 0.
func (r Request) Work() float64 { return r.job.Details().Work }

// GPUModels returns the models of GPU that it allows.
func (r Request) GPUModels() gpu.Models { return r.job.Details().GPUModels }

// Divisible reports whether it may be split into shares.
func (r Request) Divisible() bool { return r.job.Details().Divisible }

// Output returns the bytes that it sends back to its origin.
func (r Request) Output() int64 { return r.job.Details().Output }

// IsApp reports whether it is an application of several components.
func (r Request) IsApp() bool { return r.job.Details().App != nil }

// App returns a copy of its components, or nil.
func (r Request) App() *App {
	if !r.IsApp() {
		return nil
	}
	app := *r.job.Detail.App
	app.Components, app.Edges = slices.Clone(app.Components), slices.Clone(app.Edges)
	for i := range app.Components {
		app.Components[i].Speedups = slices.Clone(app.Components[i].Speedups)
	}
	return &app
}
