package scenario

import "fmt"

// checkApplications finds unknown sites while their lines are still known.
func (s *Scenario) checkApplications() error {
	for i := range s.File.Workload.Applications {
		for key, site := range s.File.Workload.Applications[i].NamedSites {
			if _, err := s.siteAt(fmt.Sprint("workload.applications.", i, ".", key), site); err != nil {
				return err
			}
		}
	}
	return nil
}
