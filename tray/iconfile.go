//go:build !darwin || cgo

package tray

import (
	"bytes"
	"encoding/binary"
	"image/png"
	"runtime"

	"github.com/stillme/stillme/daemon/api"
)

// iconFile encodes the icon as PNG, which Windows wants inside an ICO directory of one entry.
func iconFile(state api.State, steps int) []byte {
	var file bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, drawIcon(state, steps)) // a Buffer cannot fail
	if runtime.GOOS != "windows" {
		return file.Bytes()
	}
	header := []byte{0, 0, 1, 0, 1, 0, iconSize, iconSize, 0, 0, 1, 0, 32, 0}
	header = binary.LittleEndian.AppendUint32(header, uint32(file.Len()))
	header = binary.LittleEndian.AppendUint32(header, uint32(len(header)+4))
	return append(header, file.Bytes()...)
}
