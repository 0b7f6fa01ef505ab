package lifetime

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/sjwhitworth/golearn/base"
	"github.com/sjwhitworth/golearn/trees"
)

const (
	treeDepth = 6
	leastLeaf = 150  // VMs; a split that would leave fewer is dropped
	treeRows  = 8000 // golearn's fit is slow, so the splits are chosen on a sample
	levels    = 16   // and on rounded traits: it takes a pass over the rows for each distinct value
	// priorVMs is how many VMs its parent's life table counts for in a node's own.
	priorVMs = 10.0
)

// life is one VM as it looks at the end of the training window.
type life struct {
	traits traits
	lived  time.Duration
	ended  bool
}

// Fit learns from jobs, which are in order of arrival, as they look at time end: a job that is
// still running then counts as having lived that long, and no more is read of it.
func Fit(jobs []workload.Job, end time.Duration) (*Model, error) {
	lives := replay(jobs, end)
	splits, err := growTree(sample(lives))
	if err != nil {
		return nil, fmt.Errorf("fitting the lifetime tree: %w", err)
	}
	m := &Model{}
	m.add(splits, lives, vagueHazards())
	return m, nil
}

// Unfitted returns the predictor that has seen no data: a VM is expected to run about as long again as it has so far.
func Unfitted() *Model { return &Model{Nodes: []Node{{Hazards: vagueHazards()}}} }

// replay describes each job as a history would have when it arrived.
func replay(jobs []workload.Job, end time.Duration) []life {
	jobs = jobs[:workload.ArrivedBefore(jobs, end)]
	lives := make([]life, len(jobs))
	var ends []int
	for i, job := range jobs {
		lives[i].lived = min(job.Duration, end-job.Arrival)
		lives[i].ended = job.Duration < end-job.Arrival
		if lives[i].ended {
			ends = append(ends, i)
		}
	}
	endOf := func(i int) time.Duration { return jobs[i].Arrival + lives[i].lived }
	slices.SortFunc(ends, func(a, b int) int { return cmp.Or(cmp.Compare(endOf(a), endOf(b)), a-b) })

	past, keys := newHistory(), make([]vmKey, len(jobs))
	for i, job := range jobs {
		for ; len(ends) > 0 && ends[0] < i && endOf(ends[0]) <= job.Arrival; ends = ends[1:] {
			past.end(keys[ends[0]], lives[ends[0]].lived)
		}
		lives[i].traits, keys[i] = past.start(job.Arrival, job.Demand)
	}
	return lives
}

// sample picks at most treeRows lives, evenly through time and in proportion to their CPU: the few
// large VMs matter as much to energy as the many small ones.
func sample(lives []life) []life {
	if len(lives) <= treeRows {
		return lives
	}
	total := 0.0
	for i := range lives {
		total += lives[i].traits[traitCPU] + 1
	}
	var picked []life
	stride, due := total/treeRows, 0.0
	for _, l := range lives {
		due += l.traits[traitCPU] + 1
		if due >= stride {
			picked, due = append(picked, l), math.Mod(due, stride)
		}
	}
	return picked
}

// split is a node of the tree that golearn grew. A nil child is a leaf.
type split struct {
	Left, Right *split
	Threshold   float64
	Feature     int
}

// growTree regresses the logarithm of the lifetime on the traits.
func growTree(lives []life) (*split, error) {
	if len(lives) < 2*leastLeaf {
		return nil, nil
	}
	table := base.NewDenseInstances()
	var columns [numTraits + 1]base.AttributeSpec
	for c := range columns {
		columns[c] = table.AddAttribute(base.NewFloatAttribute(fmt.Sprint(c)))
	}
	if err := errors.Join(table.AddClassAttribute(columns[numTraits].GetAttribute()), table.Extend(len(lives))); err != nil {
		return nil, err
	}
	var cuts [numTraits][]float64
	for c := range cuts {
		cuts[c] = quantiles(lives, c)
		for row := range lives {
			level := sort.Search(len(cuts[c]), func(i int) bool { return cuts[c][i] > lives[row].traits[c] })
			table.Set(columns[c], row, base.PackFloatToBytes(float64(level)))
		}
	}
	for row, l := range lives {
		// Lives far shorter than the first horizon are all alike to a scheduler.
		table.Set(columns[numTraits], row, base.PackFloatToBytes(math.Log((l.lived + Horizon(0)).Hours())))
	}
	tree := trees.NewDecisionTreeRegressor(trees.MSE, treeDepth)
	if err := tree.Fit(table); err != nil {
		return nil, err
	}
	// golearn does not export its node type, so the tree is copied out by its field names.
	var root *split
	encoded, err := json.Marshal(tree.RootNode)
	if err == nil {
		err = json.Unmarshal(encoded, &root)
	}
	root.fromLevels(&cuts)
	return root, err
}

// quantiles returns the distinct values that cut a trait into levels of about equal count.
func quantiles(lives []life, trait int) []float64 {
	values := make([]float64, len(lives))
	for i := range lives {
		values[i] = lives[i].traits[trait]
	}
	slices.Sort(values)
	cuts := make([]float64, levels)
	for i := range cuts {
		cuts[i] = values[(i+1)*(len(values)-1)/levels]
	}
	if distinct := slices.Compact(values); len(distinct) <= 2*levels {
		return distinct
	}
	return slices.Compact(cuts)
}

// fromLevels turns thresholds between levels into thresholds between values.
func (s *split) fromLevels(cuts *[numTraits][]float64) {
	if s != nil {
		s.Threshold = cuts[s.Feature][max(int(math.Ceil(s.Threshold))-1, 0)]
		s.Left.fromLevels(cuts)
		s.Right.fromLevels(cuts)
	}
}

// add appends the subtree at s, with the life tables of the lives that reach it.
func (m *Model) add(s *split, lives []life, prior []float64) {
	hazards := lifeTable(lives, prior)
	for s != nil {
		below := 0
		for i := range lives {
			if lives[i].traits[s.Feature] < s.Threshold {
				lives[i], lives[below] = lives[below], lives[i]
				below++
			}
		}
		switch {
		case below < leastLeaf:
			s = s.Right
		case len(lives)-below < leastLeaf:
			s = s.Left
		default:
			at := len(m.Nodes)
			m.Nodes = append(m.Nodes, Node{Trait: s.Feature, Threshold: s.Threshold})
			m.add(s.Left, lives[:below], hazards)
			m.Nodes[at].Above = len(m.Nodes)
			m.add(s.Right, lives[below:], hazards)
			return
		}
	}
	m.Nodes = append(m.Nodes, Node{Hazards: hazards})
}

// lifeTable is the actuarial estimate: in each age bin, the share of the VMs that entered it that
// ended in it, where one that was cut off there counts for the part that it was seen to live.
// Thin bins lean on prior.
func lifeTable(lives []life, prior []float64) []float64 {
	var ends, entered, reached [ageBins]float64
	for i := range lives {
		l := &lives[i]
		bin := ageBin(l.lived)
		reached[bin]++
		if seen := timeIn(bin, l.lived).Hours() / binHours(bin); l.ended && seen < 1 {
			ends[bin], entered[bin] = ends[bin]+1, entered[bin]+1
		} else {
			entered[bin] += min(seen, 1)
		}
	}
	hazards, outlived := make([]float64, ageBins), 0.0
	for bin := ageBins - 1; bin >= 0; bin-- {
		passed := entered[bin] + outlived - ends[bin] + priorVMs*math.Exp(-prior[bin]*binHours(bin))
		hazards[bin] = max(-math.Log(passed/(entered[bin]+outlived+priorVMs)), 0) / binHours(bin)
		outlived += reached[bin]
	}
	return hazards
}

// binHours returns a bin's width. The last one's hazard is measured over an octave too.
func binHours(bin int) float64 { return (binStart(bin+1) - binStart(bin)).Hours() }

// vagueHazards is the life table before any data.
func vagueHazards() []float64 {
	hazards := make([]float64, ageBins)
	for bin := range hazards {
		hazards[bin] = 1 / (binStart(bin+1) + Horizon(0)).Hours()
	}
	return hazards
}
