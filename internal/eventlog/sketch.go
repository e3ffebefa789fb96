package eventlog

import (
	"math/bits"
	"slices"
)

// sketchBits is how many leading bits of a value tell its bucket. Values that share a bucket differ
// by less than one part in 32, and there are fewer than 2,000 buckets in all.
const sketchBits = 6

// sketch gives quantiles of any number of values in bounded memory.
type sketch struct {
	min   int64
	count int64
	// floors holds the least value that each bucket could take, in ascending order.
	floors  []int64
	buckets []bucket
}

type bucket struct{ count, max int64 }

func (s *sketch) add(value int64) {
	value = max(value, 0)
	if s.count == 0 || value < s.min {
		s.min = value
	}
	s.count++

	dropped := max(bits.Len64(uint64(value))-sketchBits, 0)
	floor := value >> dropped << dropped
	i, found := slices.BinarySearch(s.floors, floor)
	if !found {
		s.floors = slices.Insert(s.floors, i, floor)
		s.buckets = slices.Insert(s.buckets, i, bucket{})
	}
	s.buckets[i] = bucket{s.buckets[i].count + 1, max(s.buckets[i].max, value)}
}

// percentile picks the rank that Spark's UI does, and answers with a value that was added.
func (s *sketch) percentile(percent int64) int64 {
	rank := min(s.count*percent/100, s.count-1)
	for _, b := range s.buckets {
		if rank -= b.count; rank < 0 {
			return b.max
		}
	}
	return 0
}

func (s *sketch) spread() Spread {
	return Spread{Min: s.min, Median: s.percentile(50), P95: s.percentile(95), Max: s.percentile(100)}
}
