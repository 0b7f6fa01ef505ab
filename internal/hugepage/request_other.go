//go:build !linux

package hugepage

func request([]byte) {}
