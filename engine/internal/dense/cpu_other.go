//go:build !amd64 || purego

package dense

func tilers() []tiler { return []tiler{tilePortable} }

func addVectors(_, _ []float32) int { return 0 }

func addGatedVectors(_, _, _ []float32) int { return 0 }
