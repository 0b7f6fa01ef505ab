package experiments

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/policies/learn"
)

// A model file describes the jobs that it was trained and validated on, so that they are known again in
// any file: by a digest of them all, and by marks, which are the arrival and a signature of a sample.
const (
	spreadMarks = 2048 // evenly over a window
	edgeMarks   = 16   // more at each end, for a file that overlaps the window only a little
	commonJob   = 32   // a signature that a trace has more often than this identifies no job
	leastHits   = 3    // marks that must agree on a shift of the clock
)

type mark struct {
	Arrival   time.Duration
	Signature uint32
}

// signature stands for a job's CPU and its length in seconds, which every layout of a trace keeps. A series of
// use counts too, since the VMs of two days may differ in nothing else.
func signature(j *workload.Job) uint32 {
	var row [16]byte
	cpu := j.Demand.CPU
	for i := 0; j.Detail != nil && i < len(j.Detail.Usage); i++ {
		cpu = 31*cpu + j.Detail.Usage[i].CPU
	}
	binary.LittleEndian.PutUint64(row[:], uint64(cpu))
	binary.LittleEndian.PutUint64(row[8:], uint64(j.Duration.Round(time.Second)))
	return crc32.ChecksumIEEE(row[:])
}

// digest stands for jobs as they would be had each arrived earlier by shift.
func digest(jobs []workload.Job, shift time.Duration) string {
	hash, row := sha256.New(), make([]byte, 0, 16)
	for i := range jobs {
		row = binary.LittleEndian.AppendUint64(row[:0], uint64(jobs[i].Arrival-shift))
		hash.Write(binary.LittleEndian.AppendUint64(row, uint64(jobs[i].Demand.CPU)))
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// listDigest stands for what some jobs ask for, whatever their order and their times.
func listDigest(jobs []workload.Job) string {
	demands := make([][3]int64, len(jobs))
	for i := range jobs {
		demands[i] = [3]int64{jobs[i].Demand.CPU, jobs[i].Demand.Memory, jobs[i].Demand.GPU}
	}
	slices.SortFunc(demands, func(a, b [3]int64) int { return slices.Compare(a[:], b[:]) })
	hash := sha256.New()
	_ = binary.Write(hash, binary.LittleEndian, demands) // a hash takes every write
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// describeWindow describes a stretch of a trace for a model file.
func describeWindow(all []workload.Job, at scenario.Stretch) *learn.Window {
	jobs := all[at.First:at.End]
	var marks []mark
	for i := range jobs {
		if i%markStride(len(jobs)) == 0 || i < edgeMarks || i >= len(jobs)-edgeMarks {
			marks = append(marks, mark{jobs[i].Arrival, signature(&jobs[i])})
		}
	}
	packed, _ := binary.Append(nil, binary.LittleEndian, marks) // it fails only for types without a fixed size
	return &learn.Window{FromS: at.From.Seconds(), ToS: at.To.Seconds(), FirstJob: at.First, Jobs: len(jobs), Digest: digest(jobs, 0), Marks: packed}
}

func markStride(jobs int) int { return 1 + (jobs-1)/spreadMarks }

// seenJobs is what a model has seen of a scenario's jobs.
type seenJobs struct {
	model     *learn.Origin
	stretches []scenario.Stretch // of the scenario's trace
	all       bool               // of the scenario's file: the model was trained on fills of it
	certain   bool               // that it has seen no others
}

// includes reports whether the model has seen any job of an episode, or returns nil if that is not known.
func (seen *seenJobs) includes(s *scenario.Scenario, seed int64, span scenario.Span) *bool {
	found, certain := seen.all, seen.certain
	switch {
	case s.Trace != nil:
		at, _ := s.Stretch(span) // a span without jobs overlaps nothing
		found = found || slices.ContainsFunc(seen.stretches, at.Overlaps)
	case s.Input == nil && seen.model.Train == nil && seed < reservedSeed(generatedEpisodes):
		found, certain = seen.model.Scenario == s.Name, false
	}
	if !found && !certain {
		return nil
	}
	return &found
}

// findSeen looks for a model's jobs in a scenario's trace, which may be another file than it was trained
// on: in another layout, with jobs cut off or left out, or with its clock shifted.
func findSeen(s *scenario.Scenario, m *learn.Origin) *seenJobs {
	seen := &seenJobs{model: m, certain: true}
	// The jobs of a list have no times by which to know a part of them again.
	switch {
	case s.Input != nil && m.List != "":
		seen.all, seen.certain = m.List == listDigest(s.Input.Jobs), false
		return seen
	case s.Trace == nil || m.Train == nil || m.Validation == nil:
		seen.certain = !s.IsFill() || m.Train == nil
		return seen
	}
	windows := []*learn.Window{m.Train, m.Validation}
	var shift time.Duration
	found := slices.ContainsFunc(windows, func(w *learn.Window) bool {
		_, whole := locate(s, w, 0)
		return whole
	})
	if !found {
		shift, found, seen.certain = findShift(s.TraceJobs(), windows)
	}
	for i := 0; found && i < len(windows); i++ {
		at, _ := locate(s, windows[i], shift)
		seen.stretches = append(seen.stretches, at)
	}
	return seen
}

// locate returns where a window lies in a trace whose clock is ahead by shift, and whether all its jobs
// are there. Rows are tried first, since they tell apart jobs that arrive at the same instant.
func locate(s *scenario.Scenario, w *learn.Window, shift time.Duration) (at scenario.Stretch, whole bool) {
	instant := func(seconds float64) time.Duration { return time.Duration(math.Round(seconds*1e9)) + shift }
	spans := []scenario.Span{{From: instant(w.FromS), To: instant(w.ToS)}}
	jobs := s.TraceJobs()
	if w.FirstJob >= 0 && w.Jobs > 0 && w.Jobs <= len(jobs) {
		spans = slices.Insert(spans, 0, scenario.Span{ByRows: true, FirstJob: w.FirstJob, Jobs: w.Jobs})
	}
	for _, span := range spans {
		at, _ = s.Stretch(span) // a span without jobs gives an empty stretch
		if at.End-at.First == w.Jobs && digest(jobs[at.First:at.End], shift) == w.Digest && firstMarkFits(w, jobs[at.First:at.End]) {
			return at, true
		}
	}
	return at, false
}

// firstMarkFits reports whether a job with a series of use has the signature of the window's first. The digest
// leaves use out, and so may be the same for two days.
func firstMarkFits(w *learn.Window, jobs []workload.Job) bool {
	var first mark
	_, err := binary.Decode(w.Marks, binary.LittleEndian, &first)
	return err != nil || len(jobs) == 0 || jobs[0].Detail == nil || len(jobs[0].Detail.Usage) == 0 || first.Signature == signature(&jobs[0])
}

// findShift has each mark vote for the shifts of the clock that would put it on a job with its signature.
// If no shift is found, it is certain only where the marks would have shown one.
func findShift(jobs []workload.Job, windows []*learn.Window) (shift time.Duration, found, certain bool) {
	var marks []mark
	stride := 1
	for _, w := range windows {
		own := make([]mark, len(w.Marks)/binary.Size(mark{}))
		_, _ = binary.Decode(w.Marks, binary.LittleEndian, own) // they were counted to fit
		marks, stride = append(marks, own...), max(stride, markStride(w.Jobs))
	}
	arrivals := map[uint32][]time.Duration{}
	for _, m := range marks {
		arrivals[m.Signature] = nil
	}
	for i := range jobs {
		key := signature(&jobs[i])
		if known, marked := arrivals[key]; marked && len(known) <= commonJob && !slices.Contains(known, jobs[i].Arrival) {
			arrivals[key] = append(known, jobs[i].Arrival)
		}
	}
	all := len(marks)
	marks = slices.DeleteFunc(marks, func(m mark) bool { return len(arrivals[m.Signature]) > commonJob })
	tooCommon := 4*len(marks) <= all

	votes, voted, winner := map[time.Duration]int{}, map[mark]bool{}, time.Duration(0)
	marks = slices.DeleteFunc(marks, func(m mark) bool { // a burst of like jobs is one piece of evidence
		defer func() { voted[m] = true }()
		return voted[m]
	})
	for _, m := range marks {
		for _, arrival := range arrivals[m.Signature] {
			rounded := (arrival - m.Arrival).Round(time.Second)
			votes[rounded]++
			if votes[rounded] > votes[winner] || rounded == winner {
				winner, shift = rounded, arrival-m.Arrival
			}
		}
	}
	hits, runnerUp, inRange := votes[winner], 0, 0
	delete(votes, winner)
	for _, n := range votes {
		runnerUp = max(runnerUp, n)
	}
	for _, m := range marks {
		if at := m.Arrival + shift; jobs[0].Arrival <= at && at <= jobs[len(jobs)-1].Arrival {
			inRange++
		}
	}
	// A file that keeps only some of the jobs has few hits, but far more than any other shift gets by chance.
	found = hits >= leastHits && 2*hits >= inRange || hits >= 2*runnerUp+leastHits
	tooShort := len(jobs) < 8*stride && (stride > 1 || hits > 0)
	return shift, found, found || !tooCommon && !tooShort
}
