package ecknn

import "math"

// MaxK bounds Options.K.
const MaxK = 16

// Apart is the distance between instances that must not count as each other's
// neighbours, such as two windows that overlap.
var Apart = float32(math.Inf(1))

// A Neighbour is one of a person's training instances, seen from a query.
type Neighbour struct {
	Distance float32
	Index    int32 // among that person's instances
}

// Nearest appends to dst[:0] the k smallest of the distances from a query to
// one person's instances, nearest first. The k nearest of any pair are among
// its two people's k nearest, so this work is shared by all of a person's pairs.
func Nearest(dst []Neighbour, distances []float32, k int) []Neighbour {
	dst = dst[:0]
	for i, d := range distances {
		switch {
		case d == Apart:
			continue
		case len(dst) < k:
			dst = append(dst, Neighbour{})
		case d >= dst[k-1].Distance:
			continue
		}
		at := len(dst) - 1
		for ; at > 0 && dst[at-1].Distance > d; at-- {
			dst[at] = dst[at-1]
		}
		dst[at] = Neighbour{d, int32(i)}
	}
	return dst
}

// merge appends the k nearest of both lists to dst[:0], numbering the rival's
// instances after the owner's. The owner wins ties.
func merge(dst, own, rival []Neighbour, owned int32, k int) []Neighbour {
	dst = dst[:0]
	for len(dst) < k && len(own)+len(rival) > 0 {
		if len(rival) == 0 || len(own) > 0 && own[0].Distance <= rival[0].Distance {
			dst, own = append(dst, own[0]), own[1:]
		} else {
			dst, rival = append(dst, Neighbour{rival[0].Distance, owned + rival[0].Index}), rival[1:]
		}
	}
	return dst
}

// Lists gives Nearest for each of n queries, whose distances to a person's m
// instances are distance(query, instance).
func Lists(n, m, k int, distance func(query, instance int) float32) [][]Neighbour {
	lists := make([][]Neighbour, n)
	room := min(k, m)
	all := make([]Neighbour, n*room)
	row := make([]float32, m)
	for i := range lists {
		for j := range row {
			row[j] = distance(i, j)
		}
		lists[i] = Nearest(all[i*room:i*room:(i+1)*room], row, k)
	}
	return lists
}

// Within is Lists among one person's own n instances. An instance is not its
// own neighbour.
func Within(n, k int, distance func(i, j int) float32) [][]Neighbour {
	return Lists(n, n, k, func(i, j int) float32 {
		if i == j {
			return Apart
		}
		return distance(i, j)
	})
}
