package scenario

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/joulegym/joulegym/experiments/scenario/nodelist"
)

// listedPower is what a node of a list draws, besides its GPUs, unless the scenario says otherwise. These are the
// figures that Lettich et al. assume for Alibaba's nodes (CCGrid 2025): a socket has 16 cores of two vCPUs.
var listedPower = Curve{Sockets: &Sockets{Cores: 32, Idle: 15, Busy: 120}}

// loadNodeList reads the file of the hosts at a key, and sets the defaults of such hosts.
func (s *Scenario) loadNodeList(h *Hosts, key string) (err error) {
	file := s.source.At(key + ".file")
	for _, other := range []string{"count", "cores", "memory", "gpus.count"} {
		// A list that is set from outside takes the place of what the scenario's own text says.
		if at := key + "." + other; s.source.Has(at) && (s.overrides(at) || !s.overrides(key+".file")) {
			return s.Errorf(at, "the node list %s says this of each node, so leave it out", file.Text())
		}
	}
	h.Count, h.Cores, h.Memory, h.Power = 0, 0, 0, cmp.Or(h.Power, &listedPower)
	if h.GPUs != nil && h.GPUs.Count > 0 {
		h.GPUs.Count = 0
		forget(s, key+".gpus.model", &h.GPUs.Model)
	}
	if !s.source.Has(key + ".start") {
		h.Start = "on"
	}
	path := file.Path()
	_, missing := os.Stat(path) // as for a copy of a built-in scenario
	besideTrace := (s.isBuiltin() || missing != nil) && filepath.Base(file.Text()) == file.Text() && !s.overrides(key+".file") && s.Trace != nil
	if besideTrace {
		path = filepath.Join(filepath.Dir(s.Trace.Report.Path), file.Text())
	}
	h.list, err = once(s.options.Files, func() (nodelist.List, error) { return nodelist.Read(path, MaxHosts) }, path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && besideTrace:
		return errors.New("scenario " + s.Name + " reads its hosts from " + file.Text() + " beside the trace, and there is no " + path +
			": put it there, or name a node list with --set " + key + ".file=PATH")
	case errors.Is(err, fs.ErrNotExist):
		return s.Errorf(key+".file", "%w", err)
	case err != nil:
		return err
	}
	h.File, err = filepath.Abs(path)
	return err
}
