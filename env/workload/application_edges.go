package workload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/joulegym/joulegym/internal/suggest"
)

// keyError is a mistake at a dotted key below an application, which lets its message have that key's line.
type keyError struct {
	error
	key string
}

// Key returns the key.
func (e keyError) Key() string { return e.key }

// link is a Flow between two of an application's parts, and the key that states it.
type link struct {
	Flow
	from, to int32
	key      string
}

// links returns what the edges and the components' depends_on say.
func (a *Application) links() (links []link, err error) {
	for i, f := range a.Edges {
		links = append(links, link{Flow: f, key: fmt.Sprint("edges.", i)})
	}
	var names []string
	numbers := map[string]int32{}
	for i, p := range a.Components {
		if p.Name != "" {
			names, numbers[p.Name] = append(names, p.Name), int32(i)
		}
		for _, parent := range p.DependsOn {
			links = append(links, link{Flow: Flow{From: parent}, to: int32(i), key: fmt.Sprint("components.", i, ".depends_on")})
		}
	}
	for i := range links {
		l, isEdge := &links[i], i < len(a.Edges)
		from, knowsFrom := numbers[l.From]
		to, knowsTo := numbers[l.To]
		switch {
		case !isEdge && a.Class != "workflow":
			return nil, keyError{errors.New("only the components of a workflow depend on others: give the application class: workflow"), l.key}
		case !knowsFrom:
			return nil, keyError{suggest.Unknown("component", l.From, names), l.key}
		case isEdge && !knowsTo:
			return nil, keyError{suggest.Unknown("component", l.To, names), l.key}
		case isEdge:
			l.to = to
		}
		l.from = from
	}
	return links, nil
}

// order returns the numbers of the parts as they are written, but in a workflow with each after those that it depends on.
func (a *Application) order(links []link) (order []int32, err error) {
	parents := make([][]int32, len(a.Components))
	for i := 0; i < len(links) && a.Class == "workflow"; i++ {
		parents[links[i].to] = append(parents[links[i].to], links[i].from)
	}
	order = ParentsFirst(len(parents), func(part int32) []int32 { return parents[part] }, func(child, parent int32) {
		if err != nil {
			return
		}
		cause := fmt.Errorf("this makes a cycle: %s and %s wait for each other", a.Components[child].Name, a.Components[parent].Name)
		if child == parent {
			cause = fmt.Errorf("this makes a cycle: %s depends on itself", a.Components[child].Name)
		}
		err = keyError{cause, links[slices.IndexFunc(links, func(l link) bool { return l.from == parent && l.to == child })].key}
	})
	return order, err
}

// layOut returns the numbers of the parts in the order of the App's components, and the edges between those.
func (a *Application) layOut() (order []int32, edges []Edge, err error) {
	links, err := a.links()
	if err != nil {
		return nil, nil, err
	}
	order, err = a.order(links)
	if err != nil {
		return nil, nil, err
	}
	firsts, count := make([]int, len(order)), 0 // of each part's replicas
	for _, part := range order {
		firsts[part], count = count, count+a.Components[part].Replicas
	}
	for _, l := range links {
		from, senders, to, receivers := firsts[l.from], a.Components[l.from].Replicas, firsts[l.to], a.Components[l.to].Replicas
		switch {
		case a.Class == "pipeline" && to != from+1:
			err = fmt.Errorf("in a pipeline an edge leads to the next stage, and %s does not follow %s; for any other graph, give class: workflow", l.To, l.From)
		case from == to && senders == 1:
			err = fmt.Errorf("an edge from %s to itself joins its replicas, but it has only one", l.From)
		case from != to && l.Among != "":
			err = errors.New("among is for an edge from a component to itself")
		}
		for i := range senders {
			for j := range receivers {
				if from != to || l.Among == "all" && i != j || j == (i+1)%receivers {
					edges = append(edges, Edge{from + i, to + j, l.Messages, int64(l.Data)})
				}
			}
		}
		if len(edges) > MaxEdges {
			err = cmp.Or(err, fmt.Errorf("the edges between replicas are past the limit of %d", MaxEdges))
		}
		if err != nil {
			return nil, nil, keyError{err, l.key}
		}
	}
	return order, edges, nil
}
