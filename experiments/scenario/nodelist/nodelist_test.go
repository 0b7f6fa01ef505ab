package nodelist

import (
	"reflect"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/internal/testdata"
)

func TestSpellingsGiveTheSameNodes(t *testing.T) {
	want := List{Kinds: []Kind{{Node{Cores: 64, Memory: 256 << 30, GPUs: 2, Model: "T4"}, 3}, {Node{Cores: 32, Memory: 64 << 30}, 1}}, Order: []int{0, 0, 1, 0}}
	for _, content := range []string{
		"sn,cpu_milli,memory_mib,gpu,model\na,64000,262144,2,T4\nb,64000,262144,2,t4\nc,32000,65536,0,T4\nd,64000,262144,2,T4\n",
		"Our cluster\n\nCount;Cores;Memory (GiB);GPUs;GPU type\n2;64;256;2;T4\n1;32;64;;\n0;8;8;8;G2\n1;64;256;2;T4\nTotal;224;832;6;\n",
		"name,nodes,cpu,ram,num_gpus,gpu_model,gpu_memory\ngpu,2,64,256GiB,2,T4,16\ncpu,1,32000m,64Gi,0,,\ngpu,1,64,256 GiB,2,T4,16\n",
	} {
		if got, err := Read(testdata.File(t, "nodes.csv", content), 4); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v", content, got, err)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"memory_gib,gpus\n1,1\n":           "no column of cores",
		"cores,memory\n1,512\n":            "nodes.csv:2: \"512\" in column \"memory\" has no clear unit",
		"cores,memory\n1,512G\n":           "has no clear unit",
		"cores,total_memory\n1,512\n":      `"total_memory" may be the nodes' memory_gib`,
		"cores,gres\n1,gpu:2\n":            `"gres" may be the nodes' gpus`,
		"cores,cpus\n1,2\n":                "both",
		"cores,gpus\n1,33\n":               "up to 32 GPUs",
		"cores,gpus\n1,0.5\n":              "not a whole number",
		"cores,gpus\n0,0\n":                "reads as 0 cores",
		"sn,cores\na,1\nb,1\na,1\n":        "node of line 2 again",
		"count,cores\n6,1\n5,1\n":          "past the limit of 10 nodes",
		"count,cores\n0,1\n":               "no nodes",
		"cores,gpus,gpu_busy_w\n1,1,300\n": "gpu_idle_w and gpu_busy_w",
	} {
		if _, err := Read(testdata.File(t, "nodes.csv", content), 10); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}
