package ecknn

import (
	"math"
	"slices"
)

// Margin is how clearly an output decides for the owner: the log odds of the
// threshold less those of the output. It is positive when the owner wins.
func Margin(output, threshold float32) float32 {
	const floor = 1e-12 // keeps unanimous outputs finite
	o, t := float64(output), float64(threshold)
	return float32(math.Log((t + floor) / (1 - t + floor) * (1 - o + floor) / (o + floor)))
}

// Tolerate gives the margin that decides a claim when t of the owner's pairwise
// decisions may fail: the claim stands if it is positive. It reorders margins.
func Tolerate(margins []float32, t int) float32 {
	t = min(t, len(margins)-1)
	worst := margins[:t+1]
	slices.Sort(worst)
	for i := t + 1; i < len(margins); i++ {
		if margins[i] < worst[t] {
			margins[i], worst[t] = worst[t], margins[i]
			for j := t; j > 0 && worst[j] < worst[j-1]; j-- {
				worst[j], worst[j-1] = worst[j-1], worst[j]
			}
		}
	}
	return worst[t]
}

// Vote identifies one of n people by the majority of all pairwise decisions,
// where margin(u, v), for u < v, is positive when u wins. It gives the winner
// and everyone's wins. Summed margins break a tie.
func Vote(n int, margin func(u, v int) float32) (winner int, wins []int) {
	wins = make([]int, n)
	sums := make([]float32, n)
	for u := range n {
		for v := u + 1; v < n; v++ {
			m := margin(u, v)
			sums[u] += m
			sums[v] -= m
			if m > 0 {
				wins[u]++
			} else {
				wins[v]++
			}
		}
	}
	for u := range n {
		if wins[u] > wins[winner] || wins[u] == wins[winner] && sums[u] > sums[winner] {
			winner = u
		}
	}
	return winner, wins
}
