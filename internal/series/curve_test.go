package series

import (
	"fmt"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/internal/testdata"
	"github.com/joulegym/joulegym/power"
)

// rows writes a line for each load from 100% down to 10%, of a server that draws 1,000.5 W plus 1 W a percent.
func rows(line func(percent int, watts float64) string) (text string) {
	for percent := 100; percent > 0; percent -= 10 {
		text += line(percent, 1000.5+float64(percent)) + "\n"
	}
	return text
}

var plainCurve = rows(func(p int, w float64) string { return fmt.Sprint(p, ",", w) }) + "0,1000.5\n"

func TestCurveSpellings(t *testing.T) {
	var want power.Curve
	for i := range want {
		want[i] = 1000.5 + 10*float64(i)
	}
	for _, content := range []string{
		plainCurve,
		"1000.5 1010.5 1020.5 1030.5 1040.5 1050.5 1060.5 1070.5 1080.5 1090.5 1100.5",
		"# watts\n[1000.5, 1010.5, 1020.5, 1030.5, 1040.5, 1050.5, 1060.5, 1070.5, 1080.5, 1090.5, 1100.5]\n",
		"1000,5;1010,5;1020,5;1030,5;1040,5;1050,5;1060,5;1070,5;1080,5;1090,5;1100,5\r\n",
		"watts\n1000.5\n1010.5\n1020.5\n1030.5\n1040.5\n1050.5\n1060.5\n1070.5\n1080.5\n1090.5\n1100.5\n",
		"Our server\nload,watts\n" + plainCurve,
		"Power (W);Utilisation\n1000,5;0\n" + strings.ReplaceAll(rows(func(p int, w float64) string { return fmt.Sprint(w, ";", float64(p)/100) }), ".", ","),
		"Target load,Power (W)\nIdle,1000.5\n" + rows(func(p int, w float64) string { return fmt.Sprint(p, "%,", w) }),
		"Performance\tPower\tPerformance to Power Ratio\nTarget Load\tActual Load\tssj_ops\tAverage Active Power (W)\n" +
			rows(func(p int, w float64) string {
				return fmt.Sprintf("%d%%\t%d.1%%\t1,234,567\t1,%05.1f\t9,876", p, p, w-1000)
			}) +
			"Active Idle\t0\t1,000.5\t0\n∑ssj_ops / ∑power =\t8,765\n",
	} {
		if got, err := Curve(testdata.File(t, "s.csv", content)); err != nil || got != want {
			t.Errorf("%q: got %v, %v", content, got, err)
		}
	}
}

func TestBadCurvesNameTheCause(t *testing.T) {
	for content, want := range map[string]string{
		strings.Replace(plainCurve, "30,1030.5\n", "", 1):                     "no row for 30% load",
		plainCurve + "35,1\n":                                                 "s.csv:12: the load 35 is not one of",
		plainCurve + "100,1\n":                                                "s.csv:12: line 1 has the same load",
		strings.Replace(plainCurve, ",1030", ",-1", 1):                        "s.csv:8: -1.5 W is not from 0",
		"load,watts\n0,\n10,\n20,\n30,\n40,\n50,\n60,\n70,\n80,\n90,\n100,\n": "are the loads",
		"load\n0\n.1\n.2\n.3\n.4\n.5\n.6\n.7\n.8\n.9\n1\n":                    "are the loads",
		"11 10 9 8 7 6 5 4 3 2 1":                                             "the watts fall",
		"1 2 3 4 5 6 7 8 9 10":                                                "or the 11 figures alone",
		"kW\n1 2 3 4 5 6 7 8 9 10 11":                                         "or the 11 figures alone",
		"x,y\n" + plainCurve:                                                  "needs the columns load and watts",
	} {
		if _, err := Curve(testdata.File(t, "s.csv", content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}
