package scorer

import (
	"context"
	"slices"

	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/internal/nn"
	"github.com/joulegym/joulegym/policies/learn"
	"gonum.org/v1/gonum/blas/blas32"
)

// Bank runs the scorer's networks and a critic, which values a State, from one slice of weights:
// the scorer's, then the critic's. Each goroutine needs its own.
type Bank struct {
	model           *Model
	batches         []*nn.Batch // the critic's last
	outputs, slopes [][]float32
	gradient        []float32
}

func criticShape() nn.Shape { return nn.Shape{Inputs: features.StateSize, Hidden: []int{32}} }

// Scorer returns the model that has the scorer's part of a bank's weights.
func (tr *Trainee) Scorer(weights []float32) *Model {
	return tr.Initial.With(weights[:len(tr.Initial.Weights)])
}

// newBank returns an empty bank for a model's networks.
func newBank(m *Model) *Bank {
	n := len(m.Networks) + 1
	b := &Bank{model: m, outputs: make([][]float32, n), slopes: make([][]float32, n), gradient: make([]float32, len(m.Weights)+criticShape().Size())}
	for _, network := range m.Networks {
		b.batches = append(b.batches, nn.NewBatch(network.Shape))
	}
	b.batches = append(b.batches, nn.NewBatch(criticShape()))
	return b
}

// Slot is where some rows lie in a bank.
type Slot struct{ network, from, to int }

// Reset empties the bank.
func (b *Bank) Reset() {
	for _, batch := range b.batches {
		batch.Reset()
	}
}

// Add adds the rows of one decision, to be scored.
func (b *Bank) Add(network int, rows []float32) Slot {
	from := b.batches[network].Len()
	b.batches[network].Add(rows)
	return Slot{network, from, b.batches[network].Len()}
}

// AddState adds a state, to be valued.
func (b *Bank) AddState(s *features.State) Slot { return b.Add(len(b.batches)-1, s[:]) }

func (b *Bank) part(weights []float32, network int) []float32 {
	if network == len(b.model.Networks) {
		return weights[len(b.model.Weights):]
	}
	return b.model.Part(weights, network)
}

// Forward runs all that was added, and zeroes the slopes.
func (b *Bank) Forward(weights []float32) {
	for i, batch := range b.batches {
		b.outputs[i] = batch.Forward(b.part(weights, i))
		b.slopes[i] = append(b.slopes[i][:0], make([]float32, batch.Len())...)
	}
}

// Outputs returns what Forward gave for a slot.
func (b *Bank) Outputs(s Slot) []float32 { return b.outputs[s.network][s.from:s.to] }

// Slopes returns where to put the slope of the loss in each of a slot's outputs.
func (b *Bank) Slopes(s Slot) []float32 { return b.slopes[s.network][s.from:s.to] }

// shards is how many parts a batch is cut into. It is fixed, so that sums are taken in the same
// order however many workers there are.
const shards = 4

// Descent takes gradient steps on the weights of a Bank.
type Descent struct {
	Weights []float32
	Adam    nn.Adam

	task  *learn.Task
	units []float32
	banks [shards]*Bank
}

// NewDescent returns a descent from the untrained scorer and a new critic.
func (tr *Trainee) NewDescent() Descent {
	d := Descent{Weights: slices.Concat(tr.Initial.Weights, criticShape().Init(tr.Task.Rand("critic"))), task: tr.Task}
	d.units = slices.Concat(tr.Units, slices.Repeat([]float32{1}, criticShape().Size()))
	for i := range d.banks {
		d.banks[i] = newBank(tr.Initial)
	}
	return d
}

// Step takes one step on a batch of n samples. For samples from to to, loss must fill an empty
// bank, run it Forward on Weights, and set its slopes.
func (d *Descent) Step(ctx context.Context, n int, rate float64, loss func(b *Bank, from, to int)) error {
	err := d.task.Each(ctx, shards, func(i int) error {
		b := d.banks[i]
		b.Reset()
		loss(b, n*i/shards, n*(i+1)/shards)
		clear(b.gradient)
		for network, batch := range b.batches {
			batch.Backward(b.part(d.Weights, network), b.slopes[network], b.part(b.gradient, network))
		}
		return nil
	})
	sum := d.banks[0].gradient
	for _, b := range d.banks[1:] {
		blas32.Implementation().Saxpy(len(sum), 1, b.gradient, 1, sum, 1)
	}
	const longest = 10
	d.Adam.Step(d.Weights, sum, d.units, rate, longest)
	return err
}
