// Package nn holds the small neural networks of the learners: each maps a row of features to one
// number, and is run on many rows at once.
package nn

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
)

// Shape describes a network whose output is a linear function of its inputs plus, if it has hidden
// layers, a ReLU perceptron of them.
//
// Its weights are one flat slice: the linear weights; then each hidden layer's matrix (inputs by
// outputs) and biases; then the weights from the last hidden layer to the output.
type Shape struct {
	Inputs int   `json:"inputs"`
	Hidden []int `json:"hidden,omitempty"`
}

// Valid reports whether the kernel can run the shape: inputs come in fours, and units in sixteens.
func (s Shape) Valid() bool {
	const most, mostLayers = 1 << 10, 8
	return len(s.Hidden) <= mostLayers && s.Inputs > 0 && s.Inputs <= most && s.Inputs%tileRows == 0 &&
		!slices.ContainsFunc(s.Hidden, func(n int) bool { return n <= 0 || n > most || n%tileCols != 0 })
}

// PadInputs returns the least valid number of inputs that holds n features.
func PadInputs(n int) int { return roundUp(n, tileRows) }

// Size returns the number of weights.
func (s Shape) Size() int {
	size, in := s.Inputs, s.Inputs
	for _, out := range s.Hidden {
		size, in = size+(in+1)*out, out
	}
	if len(s.Hidden) > 0 {
		size += in
	}
	return size
}

// Init returns starting weights, after He et al. (2015). The output begins at zero for every input.
func (s Shape) Init(rng *rand.Rand) []float32 {
	weights := make([]float32, s.Size())
	for l := range s.Hidden {
		matrix, bias := s.layer(weights, l)
		spread := math.Sqrt(2 * float64(len(bias)) / float64(len(matrix)))
		for i := range matrix {
			matrix[i] = float32(rng.NormFloat64() * spread)
		}
	}
	return weights
}

// ScaleOutput changes weights so that the output is multiplied by a factor.
func (s Shape) ScaleOutput(weights []float32, factor float32) {
	blas32.Implementation().Sscal(s.Inputs, factor, weights, 1)
	if head := s.head(weights); len(s.Hidden) > 0 {
		blas32.Implementation().Sscal(len(head), factor, head, 1)
	}
}

// width returns the number of inputs to hidden layer l, or to the output after the last.
func (s Shape) width(l int) int {
	if l == 0 {
		return s.Inputs
	}
	return s.Hidden[l-1]
}

func (s Shape) layer(weights []float32, l int) (matrix, bias []float32) {
	weights = weights[s.Inputs:]
	for i := range l {
		weights = weights[(s.width(i)+1)*s.Hidden[i]:]
	}
	size := s.width(l) * s.Hidden[l]
	return weights[:size], weights[size:][:s.Hidden[l]]
}

func (s Shape) head(weights []float32) []float32 { return weights[s.Size()-s.width(len(s.Hidden)):] }

// Batch is the working memory for running a shape on rows. Each goroutine needs its own.
type Batch struct {
	shape   Shape
	rows    int
	layers  [][]float32 // the input, then each hidden layer's output
	outputs []float32

	slopes, earlier, transposed []float32
}

// NewBatch returns an empty batch. The shape must be valid.
func NewBatch(s Shape) *Batch { return &Batch{shape: s, layers: make([][]float32, len(s.Hidden)+1)} }

// Reset empties the batch.
func (b *Batch) Reset() { b.rows, b.layers[0] = 0, b.layers[0][:0] }

// Len returns the number of rows.
func (b *Batch) Len() int { return b.rows }

// Add appends rows of Inputs numbers each.
func (b *Batch) Add(rows []float32) { copy(b.Grow(len(rows)/b.shape.Inputs), rows) }

// Grow appends so many rows of zeros, and returns them to be filled in.
func (b *Batch) Grow(rows int) []float32 {
	from, n := b.rows*b.shape.Inputs, rows*b.shape.Inputs
	b.layers[0], b.rows = slices.Grow(b.layers[0][:from], n)[:from+n], b.rows+rows
	clear(b.layers[0][from:])
	return b.layers[0][from:]
}

// Forward returns the output for each row. The slice is the batch's own.
func (b *Batch) Forward(weights []float32) []float32 {
	s, padded := b.shape, roundUp(b.rows, tileRows)
	b.outputs = resized(b.outputs, b.rows)
	if b.rows == 0 {
		return b.outputs
	}
	gemv := blas32.Implementation().Sgemv
	gemv(blas.NoTrans, b.rows, s.Inputs, 1, b.layers[0], s.Inputs, weights, 1, 0, b.outputs, 1)
	if len(s.Hidden) == 0 {
		return b.outputs
	}
	b.layers[0] = append(b.layers[0][:b.rows*s.Inputs], make([]float32, (padded-b.rows)*s.Inputs)...)
	for l, n := range s.Hidden {
		matrix, bias := s.layer(weights, l)
		b.layers[l+1] = resized(b.layers[l+1], padded*n)
		(&product{m: padded, k: s.width(l), n: n, a: b.layers[l], b: matrix, bias: bias, out: b.layers[l+1]}).run()
	}
	head := s.head(weights)
	gemv(blas.NoTrans, b.rows, len(head), 1, b.layers[len(s.Hidden)], len(head), head, 1, 1, b.outputs, 1)
	return b.outputs
}

// Backward adds to gradient that of a loss whose slope in each output of the last Forward is given.
func (b *Batch) Backward(weights, slopes, gradient []float32) {
	if b.rows == 0 {
		return
	}
	s, padded, last := b.shape, roundUp(b.rows, tileRows), len(b.shape.Hidden)
	gemv, noFloor := blas32.Implementation().Sgemv, float32(math.Inf(-1))
	gemv(blas.Trans, b.rows, s.Inputs, 1, b.layers[0], s.Inputs, slopes, 1, 1, gradient, 1)
	if last == 0 {
		return
	}
	head := s.head(weights)
	gemv(blas.Trans, b.rows, len(head), 1, b.layers[last], len(head), slopes, 1, 1, s.head(gradient), 1)
	b.slopes = zeroed(b.slopes, padded*len(head))
	blas32.Implementation().Sger(b.rows, len(head), 1, slopes, 1, head, 1, b.slopes, len(head))

	for l := last - 1; l >= 0; l-- {
		in, out := s.width(l), s.Hidden[l]
		matrixGradient, biasGradient := s.layer(gradient, l)
		throughReLU(b.slopes, b.layers[l+1], biasGradient)
		(&product{m: in, k: padded, n: out, a: b.layers[l], transposeA: true, b: b.slopes, out: matrixGradient, floor: noFloor}).run()
		if l == 0 {
			break
		}
		matrix, _ := s.layer(weights, l)
		b.transposed = resized(b.transposed, len(matrix))
		for i := range in {
			for j, w := range matrix[i*out:][:out] {
				b.transposed[j*in+i] = w
			}
		}
		b.earlier = zeroed(b.earlier, padded*in)
		(&product{m: padded, k: out, n: in, a: b.slopes, b: b.transposed, out: b.earlier, floor: noFloor}).run()
		b.slopes, b.earlier = b.earlier, b.slopes
	}
}

// throughReLU zeroes the slopes of units that were off, and adds each column of them to sums.
func throughReLU(slopes, outputs, sums []float32) {
	for n := len(sums); len(slopes) > 0; slopes, outputs = slopes[n:], outputs[n:] {
		row, on := slopes[:n], outputs[:n]
		for i := range sums {
			// All ones if the output is positive: half the units are off, so a branch would mispredict.
			mask := uint32(-int32(math.Float32bits(on[i])&math.MaxInt32) >> 31)
			row[i] = math.Float32frombits(math.Float32bits(row[i]) & mask)
			sums[i] += row[i]
		}
	}
}

func resized(s []float32, n int) []float32 { return slices.Grow(s[:0], n)[:n] }

func zeroed(s []float32, n int) []float32 {
	s = resized(s, n)
	clear(s)
	return s
}
