package units

import (
	"encoding"
	"fmt"
	"strings"
	"testing"
)

type quantity interface {
	encoding.TextUnmarshaler
	encoding.TextMarshaler
}

func TestQuantitiesAsUsersTypeThem(t *testing.T) {
	for _, c := range []struct {
		into        quantity
		typed, want string
	}{
		{new(Duration), "300s", "5m"}, {new(Duration), "1d12h", "36h"}, {new(Duration), "1.5 Hours", "90m"},
		{new(Duration), "0", "0"}, {new(Duration), "2e3ms", "2s"}, {new(Timer), "Off", "off"}, {new(Timer), "1w", "7d"},
		{new(Bytes), "180GiB", "180GiB"}, {new(Bytes), "870 mb", "870MB"}, {new(Bytes), "0.5Gi", "512MiB"},
		{new(Rate), "62.5MB/s", "500Mbit/s"}, {new(Rate), "100Mb/s", "100Mbit/s"}, {new(Rate), "10gbps", "10Gbit/s"},
		{new(Ratio), "2 %", "0.02"}, {new(Ratio), "unlimited", "unlimited"},

		{new(Duration), "300", "has no unit"}, {new(Duration), "-5s", "is not a time"}, {new(Duration), "1,5h", "is not a time"},
		{new(Duration), "1e999d", "past the limit"}, {new(Duration), "", "is not a time"}, {new(Bytes), "4G", "is not a size"},
		{new(Bytes), "1e9TB", "past the limit"}, {new(Ratio), "nan", "is not a ratio"}, {new(Ratio), "-1", "is not a ratio"},
	} {
		err := c.into.UnmarshalText([]byte(c.typed))
		text, _ := c.into.MarshalText()
		if err == nil && string(text) != c.want || err != nil && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q gave %s, %v; want %s", c.typed, text, err, c.want)
		}
	}
}
