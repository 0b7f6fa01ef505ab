package grid

import "slices"

// Message is a note from one site's policy to another's. The meaning of its fields is theirs.
type Message struct {
	From, To int
	Topic    int
	Keys     [2]int
	Value    float64
}

type mail struct {
	underWay  []Message
	free      []int32
	delivered Message
}

func (m *mail) clone() mail {
	return mail{underWay: slices.Clone(m.underWay), free: slices.Clone(m.free)}
}

// Send delivers a message after the latency of its path.
func (g *Grid) Send(message Message) {
	m := &g.mail
	slot := int32(len(m.underWay))
	if n := len(m.free); n > 0 {
		slot, m.free = m.free[n-1], m.free[:n-1]
		m.underWay[slot] = message
	} else {
		m.underWay = append(m.underWay, message)
	}
	g.clock.schedule(g.clock.now+g.network.Path(message.From, message.To).Latency, mailDue, int64(slot))
}

func (g *Grid) deliver(slot int32) {
	m := &g.mail
	m.delivered, m.free = m.underWay[slot], append(m.free, slot)
	g.notify(Event{Kind: Delivered, Site: m.delivered.To, Message: &m.delivered})
}
