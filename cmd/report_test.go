package cmd

import (
	"reflect"
	"testing"
)

func TestReportPrintsAFoldersRunsAsJSON(t *testing.T) {
	inFolderWith(t, nil)
	made := jsonRuns(t, "run", "enacloud", "--out", "o", "--log", "none")
	if again := jsonRuns(t, "report", "o"); len(made) != 1 || !reflect.DeepEqual(again, made) {
		t.Errorf("report printed %+v, and run %+v", again, made)
	}
}
