//go:build !amd64 || purego

package nn

const tuned = false

func (p *product) runTuned() { panic("nn: no tuned kernel for this processor") }
