//go:build !amd64 || purego

package dtw

func vectorKernels() []kernel { return nil }
