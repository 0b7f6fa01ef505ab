package cmd

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/joulegym/joulegym/env/workload/trace"
	"github.com/joulegym/joulegym/experiments/bench"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/yamlfile"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/power"
	"github.com/urfave/cli/v2"
)

func (p *program) listCommand() *cli.Command {
	return &cli.Command{
		Name: "list", Usage: "list what is built in, or print a built-in scenario", ArgsUsage: "[SCENARIO]",
		Description: "Example:\n  joulegym list grid200 > mine.yaml",
		Flags:       []cli.Flag{jsonFlag("print each name as a line of JSON")},
		Action: func(c *cli.Context) error {
			name, err := argument(c)
			if err != nil {
				return err
			}
			if name == "" {
				return p.list(c.Bool("json"))
			}
			text, err := scenario.Text(name)
			if err == nil {
				_, err = p.stdout.Write(text)
			}
			return err
		},
	}
}

type listed struct {
	Section string `json:"section"`
	Name    string `json:"name"`
	Doc     string `json:"doc"`
}

func (p *program) inventory() ([]listed, error) {
	var all []listed
	for _, name := range scenario.Builtins() {
		_, source, err := scenario.Open(name, scenario.Options{})
		if err != nil {
			return nil, err
		}
		all = append(all, listed{"scenarios", name, describe(source)})
	}
	for _, section := range []struct {
		title string
		kind  policies.Kind
	}{
		{"policies", policies.Policies}, {"learners", policies.Learners}, {"objectives", policies.Objectives},
		{"feature sets", policies.FeatureSets}, {"agents", policies.Agents},
	} {
		for _, e := range p.registry.Of(section.kind) {
			if len(e.Options) > 0 {
				e.Doc += " (" + strings.Join(e.Options, ", ") + ")"
			}
			all = append(all, listed{section.title, e.Name, e.Doc})
		}
	}
	for _, t := range bench.Tasks() {
		all = append(all, listed{"bench tasks", t.Name, t.Doc})
	}
	for _, s := range power.Catalogue() {
		all = append(all, listed{"power curves", s.Name, fmt.Sprintf("%s, %s, %d cores: %g to %g W (SPECpower, %s)",
			s.Model, s.Processor, s.Cores, s.Curve[0], s.Curve[10], s.Published)})
	}
	for _, m := range power.GPUCatalogue() {
		all = append(all, listed{"GPU models", m.Name, describeGPU(m)})
	}
	for _, name := range trace.Formats() {
		all = append(all, listed{"trace formats", name, trace.Format(name).Doc()})
	}
	return all, nil
}

func describeGPU(m power.GPUModel) string {
	if m.Caps == nil {
		return fmt.Sprintf("%g W idle and %g W busy, both assumed (Lettich et al., 2025)", m.Idle, m.Busy)
	}
	return fmt.Sprintf("%g W idle, assumed; %g W busy and caps of %g to %g W, measured in DNN training (Zeus, 2023)",
		m.Idle, m.Busy, m.Caps[0].Watts, m.Caps[len(m.Caps)-1].Watts)
}

func describe(source *yamlfile.Value) string {
	if source.Has("workload.about") {
		return source.At("description").Text() + " (needs --trace)"
	}
	return source.At("description").Text()
}

func (p *program) list(asJSON bool) error {
	all, err := p.inventory()
	w, section := tabwriter.NewWriter(p.stdout, 0, 0, 2, ' ', 0), ""
	for _, item := range all {
		switch {
		case asJSON:
			err = json.NewEncoder(w).Encode(item)
		case item.Section != section:
			section = item.Section
			_, err = fmt.Fprintf(w, "%s:\n  %s\t%s\n", section, item.Name, item.Doc)
		default:
			_, err = fmt.Fprintf(w, "  %s\t%s\n", item.Name, item.Doc)
		}
	}
	if err != nil {
		return err
	}
	return w.Flush()
}
