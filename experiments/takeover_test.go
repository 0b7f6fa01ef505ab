package experiments_test

import (
	"path/filepath"
	"testing"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/policies"
)

// Whatever ran the first hour, a policy that takes over must finish the jobs that it finds, queued ones too.
func TestEveryPolicyConformsAfterTakingOver(t *testing.T) {
	paths, _ := filepath.Glob("testdata/worlds/*.yaml")
	for i, path := range paths {
		for j, before := range []string{"first-fit", "fal+enacloud", "metascheduler+consolidate"} {
			set := []string{"workload.from=1h", "workload.to=80m", "workload.until=done", "policies.default=" + before}
			if (i+j)%2 == 0 {
				set = append(set, "failures={hosts: {mtbf: 3h, repair: 10m}}")
			}
			s := load(t, path, scenario.Options{Set: set})
			t.Run(s.Name+" after "+before, func(t *testing.T) {
				t.Parallel()
				for _, name := range policies.Builtin().Names() {
					m := maker(t, name)
					if env.Suits(m(), new(s.Config())) != nil {
						continue
					}
					got, err := envtest.Conform(s.Config(), m, episode(t, s, 1))
					if err != nil {
						t.Errorf("%s: %v", name, err)
					}
					if got.JobsInherited == 0 || got.JobsWaiting+got.JobsRunning > 0 {
						t.Errorf("%s inherited %d jobs, and left %d waiting and %d running", name, got.JobsInherited, got.JobsWaiting, got.JobsRunning)
					}
				}
			})
		}
	}
}
