//go:build !unix

package main

import "os"

// peak is not known here once a process has ended.
func peak(*os.ProcessState) float64 { return 0 }
