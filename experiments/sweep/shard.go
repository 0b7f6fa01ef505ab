package sweep

import (
	"fmt"
	"strconv"
	"strings"
)

// Shard is one of the parts that a sweep's runs are dealt into. Number counts from 1.
type Shard struct{ Number, Of int }

// ParseShard reads K/N.
func ParseShard(text string) (Shard, error) {
	k, n, _ := strings.Cut(text, "/")
	number, err1 := strconv.Atoi(k)
	of, err2 := strconv.Atoi(n)
	if err1 != nil || err2 != nil || number < 1 || number > of {
		return Shard{}, fmt.Errorf("%q is not a shard: write K/N with K from 1 to N, as in 3/16", text)
	}
	return Shard{number, of}, nil
}

func (s Shard) String() string { return fmt.Sprint(s.Number, "/", s.Of) }

// shardOf deals the runs out in turn, but keeps those of one model together, so that it is trained once.
func (s *Sweep) shardOf(i, shards int) int {
	if c := s.cellOf(i); c.Learns {
		return c.model%shards + 1
	}
	first, rows := s.plan.RunOf(i)
	return first/rows%shards + 1
}

// numbers returns the positions of a shard's runs among all.
func (s *Sweep) numbers(shard Shard) (numbers []int) {
	for i := range s.plan.IDs {
		if s.shardOf(i, shard.Of) == shard.Number {
			numbers = append(numbers, i)
		}
	}
	return numbers
}
