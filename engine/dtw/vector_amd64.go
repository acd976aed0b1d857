//go:build !purego

package dtw

import "golang.org/x/sys/cpu"

func vectorKernels() (k []kernel) {
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ {
		k = append(k, kernel{"avx512", func(query []float32, points, row []point, band, _ int) { warpAVX512(query, points, row, band) }})
	}
	if cpu.X86.HasAVX2 {
		k = append(k, kernel{"avx2", func(query []float32, points, row []point, band, _ int) { warpAVX2(query, points, row, band) }})
	}
	return k
}
