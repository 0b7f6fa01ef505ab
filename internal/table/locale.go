package table

import (
	"fmt"
	"slices"
)

// Locale is what the user says of a table that its cells leave open. All of it is optional.
type Locale struct {
	Zone    Zone   // of dates that have no offset
	Dates   string // their order: dmy, mdy, or ymd for numbers such as 20240131
	Decimal string // the decimal mark: point or comma

	Section string // where the user sets these, for messages: "workload" stands for workload.zone and so on
}

// SetLocale says how to read the rows that follow.
func (t *Table) SetLocale(l Locale) {
	t.locale, t.zones = l, nil
	t.decimal.stated = map[string]byte{"point": '.', "comma": ','}[l.Decimal]
	_, err := l.Zone.location()
	switch {
	case err != nil:
		t.FailAt(0, "%s.zone: %w", l.Section, err)
	case !slices.Contains([]string{"", "dmy", "mdy", "ymd"}, l.Dates):
		t.FailAt(0, "%s.dates: %q is not dmy, mdy or ymd", l.Section, l.Dates)
	case l.Decimal != "" && t.decimal.stated == 0:
		t.FailAt(0, "%s.decimal: %q is not point or comma", l.Section, l.Decimal)
	}
}

// advise returns the advice to make a setting, for a table that has a locale.
func (t *Table) advise(key, values string) string {
	if t.locale.Section == "" {
		return ""
	}
	return fmt.Sprintf(", or set %s.%s to %s", t.locale.Section, key, values)
}
