//go:build !linux

package bridge

import "io"

func lingering(in io.Reader) io.Reader { return in }
