// Command gen writes the vector kernels of package dtw. It is a module of its
// own so that users of the engine do not depend on avo.
package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// pointBytes is the size of dtw.point. Its 32 lanes are two AVX-512 or four
// AVX2 registers, whose chains of min and add overlap in the processor.
const pointBytes = 32 * 4

func main() {
	ConstraintExpr("!purego")
	kernel("warpAVX512", 64, ZMM)
	kernel("warpAVX2", 32, YMM)
	Generate()
}

func kernel(name string, registerBytes int, vector func() reg.VecVirtual) {
	TEXT(name, NOSPLIT, "func(query []float32, points, row [][32]float32, band int)")
	Pragma("noescape")
	query := Load(Param("query").Base(), GP64())
	n := Load(Param("query").Len(), GP64())
	points := Load(Param("points").Base(), GP64())
	m := Load(Param("points").Len(), GP64())
	row := Load(Param("row").Base(), GP64())
	band := Load(Param("band"), GP64())

	splat := func(bits uint32) reg.VecVirtual {
		g, x, v := GP32(), XMM(), vector()
		MOVL(U32(bits), g)
		VMOVD(g, x)
		VBROADCASTSS(x, v)
		return v
	}
	infinity, magnitude := splat(math.Float32bits(float32(math.Inf(1)))), splat(math.MaxInt32)
	i, zero := GP64(), GP64()
	XORQ(i, i)
	XORQ(zero, zero)

	Label("nextRow")
	Comment("The band is the points from max(i-band, 0) up to min(i+band+1, m).")
	at, end := GP64(), GP64()
	MOVQ(i, at)
	SUBQ(band, at)
	CMOVQLT(zero, at)
	LEAQ(Mem{Base: i, Index: band, Scale: 1, Disp: 1}, end)
	CMPQ(end, m)
	CMOVQGT(m, end)
	IMUL3Q(U32(pointBytes), at, at)
	IMUL3Q(U32(pointBytes), end, end)
	q := vector()
	VBROADCASTSS(Mem{Base: query, Index: i, Scale: 4}, q)
	var left, diagonal []reg.VecVirtual
	for offset := 0; offset < pointBytes; offset += registerBytes {
		l, d, edge := vector(), vector(), Mem{Base: row, Index: at, Scale: 1, Disp: offset}
		VMOVUPS(edge, d)
		VMOVUPS(infinity, edge)
		VMOVAPS(infinity, l)
		left, diagonal = append(left, l), append(diagonal, d)
	}

	Label("nextCell")
	for r := range left {
		cell := Mem{Base: row, Index: at, Scale: 1, Disp: pointBytes + r*registerBytes}
		cost, best := vector(), vector()
		VSUBPS(Mem{Base: points, Index: at, Scale: 1, Disp: r * registerBytes}, q, cost)
		VANDPS(magnitude, cost, cost)
		VMINPS(cell, diagonal[r], best)
		VMOVUPS(cell, diagonal[r])
		VMINPS(left[r], best, best)
		VADDPS(best, cost, left[r])
		VMOVUPS(left[r], cell)
	}
	ADDQ(U32(pointBytes), at)
	CMPQ(at, end)
	JLT(LabelRef("nextCell"))

	INCQ(i)
	CMPQ(i, n)
	JLT(LabelRef("nextRow"))
	VZEROUPPER()
	RET()
}
