package ecknn

import "math"

// Apart is the distance between instances that must not count as each other's
// neighbours, such as two windows that overlap.
var Apart = float32(math.Inf(1))

// A Neighbour is one of a person's training instances, seen from a query.
type Neighbour struct {
	Distance float32
	Index    int32   // among that person's instances
	Weight   float32 // 1, as in the paper, unless Weigh changes it
}

// Weigh makes near neighbours count for more: exp(-distance/bandwidth) each.
// Distances should stay within 80 bandwidths, which is what a float32 can hold.
func Weigh(list []Neighbour, bandwidth float32) {
	rate := -math.Log2E / bandwidth
	for i := range list {
		list[i].Weight = exp2(list[i].Distance * rate)
	}
}

// exp2 is 2^x to within 1e-5, and several times faster than math.Exp.
func exp2(x float32) float32 {
	x = min(max(x, -120), 120)
	whole := int32(x+127.5) - 127
	f := (x - float32(whole)) * math.Ln2
	taylor := 1 + f*(1+f*(1./2+f*(1./6+f*(1./24+f*(1./120)))))
	return taylor * math.Float32frombits(uint32(whole+127)<<23)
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
		dst[at] = Neighbour{d, int32(i), 1}
	}
	return dst
}

// nearestOfBoth cuts two lists down to the k nearest of them all. The owner
// wins ties.
func nearestOfBoth(own, rival []Neighbour, k int) (_, _ []Neighbour) {
	for len(own)+len(rival) > k {
		if len(own) == 0 || len(rival) > 0 && own[len(own)-1].Distance <= rival[len(rival)-1].Distance {
			rival = rival[:len(rival)-1]
		} else {
			own = own[:len(own)-1]
		}
	}
	return own, rival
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
