package report

import (
	"image/color"
	"slices"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/stats"
)

func dividedRun(id, policy string, seed int64, needed, idle float64) results.Run {
	return results.Run{RunID: id, Policy: policy, Seed: seed, Summary: record.Summary{DurationS: 10, EnergyKWh: needed + idle + 1, Reward: -needed - idle,
		EnergyNeededKWh: &needed, EnergyIdleKWh: &idle, MigrationEnergyKWh: 1}}
}

func TestTheEnergyFigureHasTheMeansAndTheirChange(t *testing.T) {
	c := must(stats.Compare([]results.Run{dividedRun("0", "a", 1, 10, 4), dividedRun("1", "a", 2, 20, 6),
		dividedRun("2", "b", 1, 10, 1), dividedRun("3", "b", 2, 21, 2)}, Options{}))
	if got := meanParts(c.Groups[0]); !slices.Equal(got, []float64{15.5, 0, 1.5, 0, 0, 1}) {
		t.Errorf("the best row has the parts %v", got)
	}
	svg := string(energyFigure(c)[0].svg())
	for text, want := range map[string]bool{">18<": true, ">21<": true, ">-3<": true, ">idle<": true, ">migration<": true, ">off or asleep<": false} {
		if strings.Contains(svg, text) != want {
			t.Errorf("%s is in the figure: %v", text, !want)
		}
	}
}

func TestPicturesAreDrawnFromTheirTables(t *testing.T) {
	dir := t.TempDir()
	f, runs := must(results.Create(dir, false)), []results.Run{dividedRun("0", "<b>", 1, 10, 4), dividedRun("1", "a", 1, 10, 3)}
	for _, r := range runs {
		l := results.PictureLog{Log: must(f.Log(oneWindow(r.RunID), results.Timeline))}
		l.Pictures(record.Pictures{
			HostMap: []record.HostBand{{UntilS: 10, Hosts: 2, Working: 1, Failed: 1, Load: record.Some(0.5)}},
			Gantt:   []record.GanttBar{{EndS: 10, ToHost: 1, Hosts: 2}},
			Carbon:  []record.CarbonLoad{{UntilS: 10, Region: "<i>"}},
		})
		check(t, l.Close())
	}
	check(t, f.Finish(runs, results.Manifest{Command: []string{`C:\Users\me\joulegym.exe`, "serve-compare", "--set", "a=[1, 2]", "--policy=it's"}}))
	check(t, Write(dir, Options{}))
	wantFigures(t, dir, "ranking", "energy", "host-map", "gantt", "carbon")
	page := read(dir, "report.html")
	if !strings.Contains(page, `<code>joulegym compare --set &#39;a=[1, 2]&#39; &#39;--policy=it&#39;\&#39;&#39;s&#39;</code>`) || strings.Contains(page, "Users") {
		t.Error("the page does not show the command as it would be typed")
	}
	if !strings.Contains(page, "wait under 1 min") || strings.Contains(page, "1 to 4 h") {
		t.Error("the legend should have the one class of wait that is drawn")
	}
	if strings.Contains(page, "<b>") || strings.Contains(page, "<i>") || !strings.Contains(page, `preserveAspectRatio="none" xlink:href="data:image/png`) {
		t.Error("a name became markup, or the map does not fill its panel")
	}
}

func TestEachWaitHasItsClass(t *testing.T) {
	const hour, day = 3600, 86400
	for waitS, want := range map[float64]string{0: "under 1 min", 59: "under 1 min", 60: "1 to 10 min", hour: "1 to 4 h", 7 * hour: "4 to 12 h",
		day - 1: "12 to 24 h", 2 * day: "1 to 3 days", 5 * day: "3 to 7 days", 400 * day: "7 days or more"} {
		if got := classOf(waitS).Label; got != want {
			t.Errorf("a wait of %g s is %s", waitS, got)
		}
	}
}

func TestAFillHasItsOwnColumnsAndFigures(t *testing.T) {
	dir := t.TempDir()
	f := must(results.Create(dir, false))
	var runs []results.Run
	for i, policy := range []string{"a", "b"} {
		r := results.Run{RunID: policy, Policy: policy, Summary: record.Summary{Objective: "allocation", DurationS: 9, EnergyKWh: 5,
			FillAllocation: new(0.9 + 0.05*float64(i)), PowerPerGPUW: new(200.0)}}
		l := must(f.Log(oneWindow(r.RunID), results.Timeline))
		l.Sample(record.Sample{PowerW: 1})
		l.Fill([]record.FillPoint{{}, {ArrivedPercent: int32(99 + i), AllocatedPercent: 90, PowerW: 1000}})
		check(t, l.Close())
		runs = append(runs, r)
	}
	check(t, f.Finish(runs, results.Manifest{}))
	check(t, Write(dir, Options{}))
	wantFigures(t, dir, "ranking", "pareto", "fill")
	if table := read(dir, "report/table.md"); !strings.Contains(table, "| b | 95 | +5 | 200 |") || strings.Contains(table, "kWh") {
		t.Errorf("the table is\n%s", table)
	}
}

func TestTheMapHasTheFirstHostAtTheBottomAndMixesABand(t *testing.T) {
	picture := newMapArea(0, 10, 4).paint([]hostBand{
		{UntilS: 5, Hosts: 2, Working: 2, Load: new(1.0)},
		{UntilS: 5, FirstHost: 2, Hosts: 2, Off: 1, Failed: 1},
		{TimeS: 5, UntilS: 8, Hosts: 2, Working: 2, Load: new(1.2)},
	}).(raster)
	for at, want := range map[[2]int]color.RGBA{
		{0, mapHeight - 1}: {0, 68, 130, 255}, {0, 0}: {121, 121, 121, 255}, {mapWidth * 6 / 10, mapHeight - 1}: {204, 30, 30, 255}, {mapWidth - 1, 0}: {255, 255, 255, 255},
	} {
		if got := picture.RGBAAt(at[0], at[1]); got != want {
			t.Errorf("the pixel at %v is %v, want %v", at, got, want)
		}
	}
}
