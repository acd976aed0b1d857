//go:build !purego

package dense

import "golang.org/x/sys/cpu"

// tilers lists what this processor can run, the fastest last.
func tilers() []tiler {
	all := []tiler{tilePortable}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		all = append(all, tileAVX2)
	}
	if cpu.X86.HasAVX512F {
		all = append(all, tileAVX512)
	}
	return all
}

// addVectors and addGatedVectors do what they can of Add and AddGated, and give
// the number of values done.
func addVectors(dst, x []float32) int {
	if !cpu.X86.HasAVX2 {
		return 0
	}
	addAVX2(dst, x)
	return len(dst) / lanes * lanes
}

func addGatedVectors(dst, x, gate []float32) int {
	if !cpu.X86.HasAVX2 {
		return 0
	}
	addGatedAVX2(dst, x, gate)
	return len(dst) / lanes * lanes
}

// lanes is the number of values in an AVX2 register.
const lanes = 8
