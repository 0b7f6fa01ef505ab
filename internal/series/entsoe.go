package series

import (
	"bytes"

	"github.com/joulegym/joulegym/internal/table"
)

// isENTSOE tells an export of the ENTSO-E Transparency Platform by its time column, the market time unit.
func isENTSOE(t *table.Table, when int) bool { return t.Header[when].Has("mtu") }

// adaptToENTSOE allows for what the platform writes: the day before the month, and a last name in
// the header, the bidding zone, that has no cells.
func adaptToENTSOE(t *table.Table, locale *table.Locale) {
	if locale.Dates == "" {
		locale.Dates = "dmy"
	}
	if last := t.Header[t.Width-1]; last.Has("bzn") && !isTime(last) {
		t.AllowWidths(t.Width-1, t.Width)
		t.Header = t.Header[:t.Width-1]
	}
}

// isSecondAuction tells the rows of EXAA's auction, which Germany and Austria list beside the coupled
// market's. Exports call it "Sequence 2" or "Sequence Sequence 2".
func isSecondAuction(t *table.Table, sequence int) bool {
	return sequence >= 0 && bytes.HasSuffix(t.Text(sequence), []byte("2"))
}
