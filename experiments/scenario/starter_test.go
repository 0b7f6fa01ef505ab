package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/internal/testdata"
)

func TestStarterSizesHostsToTheTrace(t *testing.T) {
	for _, c := range []struct{ table, want string }{
		// 400 cores and a quarter more are 6.25 hosts of 80.
		{"job,arrival,duration,cores\n1,0,9,300\n2,5,9,100\n3,20,9,100\n", "7 x 80 cores, 180GiB"},
		// No two of these fit on one host.
		{"job,arrival,duration,cores\n" + "1,0,9,41\n2,0,9,41\n3,0,9,41\n4,0,9,41\n", "4 x 80 cores, 180GiB"},
		// One core cannot be split.
		{"job,arrival,duration,cores,memory_gib\n1,0,9,1,200\n2,20,9,800,1\n", "13 x 80 cores, 256GiB"},
		// A VM cannot span hosts.
		{"vm,arrival,duration,cores,memory_gib\n1,0,9,300,1000\n", "2 x 300 cores, 1TiB"},
		// 160 cores with 640 GiB need 320 GiB for each 80.
		{"job,arrival,duration,cores,memory_gib\n1,0,9,160,640\n", "3 x 80 cores, 512GiB"},
	} {
		path := filepath.Join(t.TempDir(), "a: #1.csv")
		if err := os.WriteFile(path, []byte(c.table), 0o600); err != nil {
			t.Fatal(err)
		}
		s, err := Load("", Options{Trace: path})
		if err != nil {
			t.Fatal(err)
		}
		h := s.File.Sites[0].Hosts[0]
		if got := fmt.Sprintf("%d x %g cores, %v", h.Count, h.Cores, h.Memory); got != c.want {
			t.Errorf("%q: got %s, want %s", c.table, got, c.want)
		}
	}
}

func TestBadTraceOptionsHaveAPlace(t *testing.T) {
	for option, want := range map[string]string{"format: sfw": `"sfw"`, "units: {memry: GiB}": `"memry"`, "units: {memory: gigs}": `"gigs"`} {
		_, err := Load(testdata.File(t, "s.yaml", "workload:\n  trace: t.csv\n  "+option+"\n"), Options{})
		if err == nil || !strings.Contains(err.Error(), "s.yaml:3:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v", option, err)
		}
	}
}

func TestStarterSizesGPUHostsToTheTrace(t *testing.T) {
	const jobs, pods = "arrival,duration,cores,gpus,gpu_model\n", "pod,arrival,duration,cores,gpus,gpu_model\n"
	for table, want := range map[string]string{
		// Two hosts' worth for 95 s of 100, and four for the rest.
		jobs + "0,100,1,8,\n0,100,1,8,\n50,5,1,16,\n100,1,1,1,\n": "2 x 64 cores, 8 V100",
		// The same, for 85 s.
		jobs + "0,100,1,8,\n0,100,1,8,\n50,15,1,16,\n100,1,1,1,\n": "4 x 64 cores, 8 V100",
		// The widest job must fit, however short.
		jobs + "0,100,1,1,\n50,1,1,33,\n100,1,1,1,\n": "5 x 64 cores, 8 V100",
		// A job of one GPU cannot be cut.
		jobs + "0,9,200,1,\n": "1 x 224 cores, 8 V100",
		// Pods get a quarter more than their peak, and the one that allows any model goes with the commonest.
		pods + "a,0,9,1,16,H100\nb,0,9,1,1,T4|G2\nc,0,9,1,1,T4\nd,0,9,1,5,\ne,0,9,80,0,\n": "2 x 96 cores, 0 ; 2 x 64 cores, 16 H100; 2 x 64 cores, 8 T4",
	} {
		s, err := Load("", Options{Trace: testdata.File(t, "t.csv", table)})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, g := range s.Config().Grid.Sites[0].Hosts {
			got = append(got, fmt.Sprintf("%d x %g cores, %d %s", g.Count, g.Cores, g.GPUs, g.GPUModel))
		}
		if strings.Join(got, "; ") != want || !strings.Contains(s.Notes[len(s.Notes)-1], "assumed") {
			t.Errorf("%q: got %q and the notes %q, want %s", table, got, s.Notes, want)
		}
	}
}
