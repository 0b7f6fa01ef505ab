package scenario

import (
	"fmt"
	"maps"
	"slices"

	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/units"
)

// DataSet is an input of jobs, and where it is kept.
type DataSet struct {
	Name  string      `yaml:"name" required:"true"`
	Size  units.Bytes `yaml:"size" required:"true"`
	Sites []string    `yaml:"sites" required:"true"`
}

// buildData fills the replica catalogue, and checks the names that generated tasks use.
func (s *Scenario) buildData([]listed) error {
	c, names := &s.config.Grid, []string{}
	c.Data = map[string]setup.DataSet{}
	for i, d := range s.File.Data {
		key, set := fmt.Sprint("data.", i), setup.DataSet{Bytes: int64(d.Size)}
		if _, twice := c.Data[d.Name]; twice {
			return s.Errorf(key+".name", "there is already a data set %q", d.Name)
		}
		if len(d.Sites) == 0 {
			return s.Errorf(key+".sites", "give at least one site that holds a copy")
		}
		for _, name := range d.Sites {
			site, err := s.siteAt(key+".sites", name)
			if err != nil {
				return err
			}
			set.Sites = append(set.Sites, site)
		}
		c.Data[d.Name], names = set, append(names, d.Name)
	}
	for _, generator := range s.File.Workload.Generators.given() {
		if tasks, ok := generator.(*workload.Tasks); ok {
			return s.checkTasks(tasks, names)
		}
	}
	return nil
}

func (s *Scenario) checkTasks(tasks *workload.Tasks, data []string) error {
	var tags []string
	for _, site := range s.File.Sites {
		tags = append(tags, site.Tags...)
	}
	slices.Sort(tags)
	for i, t := range tasks.Types {
		key := fmt.Sprint("workload.tasks.types.", i)
		for _, name := range slices.Sorted(maps.Keys(t.At)) {
			if _, err := s.siteAt(key+".at", name); err != nil {
				return err
			}
		}
		for _, name := range t.Inputs {
			if !slices.Contains(data, name) {
				return s.Errorf(key+".inputs", "%w", suggest.Unknown("data set", name, data))
			}
		}
		for _, tag := range t.Tags {
			if !slices.Contains(tags, tag) {
				return s.Errorf(key+".tags", "no site has the tag %q", tag)
			}
		}
	}
	return nil
}
