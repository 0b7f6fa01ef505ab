package experiments

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/policies/learn"
	"gonum.org/v1/gonum/stat"
)

func TestJitterMovesOnlyTheWeightsAndByItsStatedAmount(t *testing.T) {
	m := &learn.Model{Policy: json.RawMessage(`{"other":[2],"weights":[1` + strings.Repeat(",1", 9999) + `]}`)}
	var copies [3]struct{ Other, Weights []float64 }
	for i, nth := range []int{1, 1, 2} {
		text, _ := jitteredPolicy(m, nth)
		if err := json.Unmarshal(text, &copies[i]); err != nil {
			t.Fatal(err)
		}
	}
	mean, spread := stat.MeanStdDev(copies[0].Weights, nil)
	if math.Abs(mean-1) > 4e-6 || math.Abs(spread-0.0001) > 4e-6 || copies[0].Other[0] != 2 {
		t.Errorf("the weights are %v ± %v, and the rest is %v", mean, spread, copies[0].Other)
	}
	if first := copies[0].Weights[0]; first != copies[1].Weights[0] || first == copies[2].Weights[0] {
		t.Error("a copy must repeat, and differ from the next")
	}
	for _, plain := range []string{`0.5`, `{"tree":[1]}`} {
		if text, err := jitteredPolicy(&learn.Model{Policy: json.RawMessage(plain)}, 1); err != nil || string(text) != plain {
			t.Errorf("%s became %s: %v", plain, text, err)
		}
	}
}
