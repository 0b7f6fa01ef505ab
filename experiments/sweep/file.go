// Package sweep runs policies over a grid or a random sample of settings.
//
// [Open] checks a sweep file and lists its runs. Each has an id that stands for all that it depends
// on, and is saved as it ends. So resuming, extending and splitting a sweep among machines are one
// thing: make the runs that the folder lacks. [Sweep.Run] makes them all, [Sweep.RunShard] some, and
// [Sweep.Submit] has Slurm call that.
package sweep

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/yamlfile"
)

const fileVersion = 1

// file is a sweep as it is written. docs/sweeps.md describes every key.
type file struct {
	Version     int             `yaml:"version" required:"true"`
	Description string          `yaml:"description,omitempty"`
	Scenario    string          `yaml:"scenario,omitempty"`
	Set         *yamlfile.Value `yaml:"set,omitempty"`
	Policies    []string        `yaml:"policies"`
	Baseline    string          `yaml:"baseline,omitempty"`

	Seeds      int    `yaml:"seeds" min:"1" max:"1000000"`
	FirstSeed  int64  `yaml:"first_seed"`
	TrainSeeds int    `yaml:"train_seeds" min:"1" max:"1000000"`
	Split      string `yaml:"split,omitempty" oneof:"train validation test"`
	Windows    int    `yaml:"windows,omitempty" min:"1" max:"1000000"`
	Episodes   string `yaml:"episodes,omitempty"`

	Grid       *yamlfile.Value `yaml:"grid,omitempty"`
	Random     *yamlfile.Value `yaml:"random,omitempty"`
	Samples    int             `yaml:"samples,omitempty" min:"1" max:"1000000"`
	SampleSeed int64           `yaml:"sample_seed"`

	Sbatch []string `yaml:"sbatch,omitempty"`

	source *yamlfile.Value
}

func readFile(path string) (*file, error) {
	source, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	f := &file{FirstSeed: 1, TrainSeeds: 1, SampleSeed: 1, source: source}
	switch v := source.At("version"); {
	case source.Has("version") && v.Text() != fmt.Sprint(fileVersion):
		return nil, v.Errorf("version: this joulegym reads sweeps of version %d, not %q", fileVersion, v.Text())
	case source.Has("sites"):
		return nil, source.Errorf("this is a scenario: name it in a sweep file, as in scenario: %s", path)
	}
	if err := source.Decode(f); err != nil {
		return nil, err
	}
	return f, f.check()
}

func (f *file) check() error {
	for _, key := range []string{"set", "grid", "random"} {
		if v := f.source.At(key); f.source.Has(key) && (v.IsScalar() || v.IsList()) {
			return f.fail(key, errors.New("expected dotted keys with values, as in agents.idle_shutdown.after: [60s, 300s]"))
		}
	}
	for i, option := range f.Sbatch {
		if err := checkSbatchOption(option); err != nil {
			return f.fail(fmt.Sprint("sbatch.", i), err)
		}
	}
	switch sampled := f.Random != nil && len(f.Random.Keys()) > 0; {
	case f.Windows > 0 && f.Episodes != "":
		return f.fail("episodes", errors.New("give windows or episodes, not both"))
	case f.Split != "" && f.Episodes != "":
		return f.fail("episodes", errors.New("give split or episodes, not both"))
	case sampled && f.Samples == 0:
		return f.fail("random", errors.New("say how many samples to draw, as in samples: 50"))
	case !sampled && f.Samples > 0:
		return f.fail("samples", errors.New("there is no key to draw: list some under random"))
	}
	return nil
}

// fail returns an error at a key of the file.
func (f *file) fail(key string, err error) error { return f.source.At(key).Errorf("%s: %w", key, err) }

// openScenario returns the scenario's name and its values before any is swept. Flags override the
// file's own settings.
func (f *file) openScenario(o scenario.Options) (name string, source *yamlfile.Value, err error) {
	o.Values = f.Set
	path := f.Scenario
	if path == "" {
		return scenario.Open("", o) // with a trace, the scenario is made to fit it
	}
	if !slices.Contains(scenario.Builtins(), strings.ToLower(path)) {
		path = f.source.At("scenario").Path()
	}
	if name, source, err = scenario.Open(path, scenario.Options{}); err != nil {
		return "", nil, f.fail("scenario", err)
	}
	source, err = o.Override(source)
	return name, source, err
}
