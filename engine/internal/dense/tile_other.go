//go:build !amd64 || purego

package dense

func tilers() []tiler { return []tiler{tilePortable} }
