package meta

// scoreGraph is score for components that wait for one another. They take as long as the longest path, and no
// less than any site needs for its components if it does nothing else.
func (s *schedule) scoreGraph() score {
	s.steps += len(s.sites) + 2*len(s.Edges)
	s.starts, s.busy = append(s.starts[:0], make([]float64, len(s.sites))...), append(s.busy[:0], make([]float64, len(s.Links))...)
	var longest, strain float64
	for i, site := range s.sites {
		end := s.starts[i]
		if site != unplaced {
			takes := s.compute[i]
			for _, p := range s.peers[i] {
				if there := s.sites[p.component]; p.component > i && there != unplaced {
					takes += s.Links.time(site, there, p.messages, p.bytes)
				}
			}
			if s.Size != nil {
				s.busy[site] += takes * s.Size[i][site]
			}
			end += takes
			longest, strain = max(longest, end, s.busy[site]), strain+takes*takes*takes
		}
		for _, p := range s.peers[i] {
			if p.component > i {
				s.starts[p.component] = max(s.starts[p.component], end)
			}
		}
	}
	return score{longest + s.price, strain}
}
