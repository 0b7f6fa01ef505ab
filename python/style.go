// Package python holds the one file of the Python package that the Go program needs too. It lies here because
// neither a wheel nor go:embed can reach outside its own folder.
package python

import _ "embed" // for Style

// Style is the colours, classes of wait and units of time that the report and joulegym.plot share, in JSON.
//
//go:embed joulegym/style.json
var Style []byte
