package ecknn

import "math"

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
	first(margins, t+1, 1)
	return margins[t]
}

// Mean is a graded Tolerate: the mean of the owner's Centred outputs, without
// the t worst. It is 0.5 if there are none. It reorders outputs.
func Mean(outputs []float32, t int) float32 {
	if len(outputs) == 0 {
		return 0.5
	}
	t = min(t, len(outputs)-1)
	first(outputs, t, -1)
	var sum float32
	for _, output := range outputs[t:] {
		sum += output
	}
	return sum / float32(len(outputs)-t)
}

// first moves the n values that are least after multiplying by sign to the
// front, in that order.
func first(values []float32, n int, sign float32) {
	for i := 1; i < len(values) && n > 0; i++ {
		for from, to := i, min(i, n)-1; to >= 0 && sign*values[from] < sign*values[to]; from, to = to, to-1 {
			values[from], values[to] = values[to], values[from]
		}
	}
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
