//go:build !linux

package bridge

func giveWay() {}

func readable(int) bool { return true }
