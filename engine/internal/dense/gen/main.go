// Command gen writes the vector kernels of package dense.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	panel    = 64
	tileRows = 5
)

// An isa is an instruction set. span[rows] is the number of vectors across that
// a tile of so many rows can keep in registers.
type isa struct {
	name   string
	lanes  int
	vector func() reg.VecVirtual
	span   [tileRows + 1]int
}

func main() {
	build.ConstraintExpr("!purego")
	tile(isa{"AVX2", 8, build.YMM, [...]int{0, 8, 4, 2, 2, 2}})
	tile(isa{"AVX512", 16, build.ZMM, [...]int{0, 4, 4, 4, 4, 4}})
	add()
	addGated()
	build.Generate()
}

func load(param string) reg.Register { return build.Load(build.Param(param), build.GP64()) }

func base(param string) reg.Register { return build.Load(build.Param(param).Base(), build.GP64()) }

func tile(set isa) {
	build.TEXT("tile"+set.name, build.NOSPLIT,
		"func(dst []float32, dstStride int, x []float32, xStride int, weights []float32, rows int)")
	build.Pragma("noescape")
	wanted := load("rows")
	for rows := tileRows; rows > 0; rows-- {
		fewer := fmt.Sprintf("fewerThan%d", rows)
		build.CMPQ(wanted, operand.U8(rows))
		build.JNE(operand.LabelRef(fewer))
		for column := 0; column < panel; column += set.span[rows] * set.lanes {
			block(set, rows, column)
		}
		build.VZEROUPPER()
		build.RET()
		build.Label(fewer)
	}
	build.RET()
}

// block sums some columns of the rows in registers, starting from the bias.
func block(set isa, rows, column int) {
	span := set.span[rows]
	at := func(p reg.Register, v int) operand.Mem {
		return operand.Mem{Base: p, Disp: 4 * (column + v*set.lanes)}
	}
	weights, stride := base("weights"), load("xStride")
	inputs := build.Load(build.Param("weights").Len(), build.GP64())
	build.SHRQ(operand.U8(6), inputs)
	build.DECQ(inputs)
	x := []reg.Register{base("x")}
	sums := make([][]reg.VecVirtual, rows)
	for r := range rows {
		if r > 0 {
			x = append(x, build.GP64())
			build.LEAQ(operand.Mem{Base: x[r-1], Index: stride, Scale: 4}, x[r])
		}
		for v := range span {
			sums[r] = append(sums[r], set.vector())
			build.VMOVUPS(at(weights, v), sums[r][v])
		}
	}

	i, loop := build.GP64(), fmt.Sprintf("rows%dColumn%d", rows, column)
	build.XORQ(i, i)
	build.Label(loop)
	build.ADDQ(operand.U32(4*panel), weights)
	line := make([]operand.Op, span)
	for v := range span {
		line[v] = at(weights, v)
		if rows > 1 {
			line[v] = set.vector()
			build.VMOVUPS(at(weights, v), line[v])
		}
	}
	for r := range rows {
		value := set.vector()
		build.VBROADCASTSS(operand.Mem{Base: x[r], Index: i, Scale: 4}, value)
		for v := range span {
			build.VFMADD231PS(line[v], value, sums[r][v])
		}
	}
	build.INCQ(i)
	build.CMPQ(i, inputs)
	build.JLT(operand.LabelRef(loop))

	dst, dstStride := base("dst"), load("dstStride")
	for r := range rows {
		for v := range span {
			build.VMOVUPS(sums[r][v], at(dst, v))
		}
		build.LEAQ(operand.Mem{Base: dst, Index: dstStride, Scale: 4}, dst)
	}
}

// accumulate emits a loop that adds term to each whole AVX2 vector of dst.
func accumulate(term func(at func(reg.Register) operand.Mem) reg.VecVirtual) {
	dst, i := base("dst"), build.GP64()
	n := build.Load(build.Param("dst").Len(), build.GP64())
	at := func(p reg.Register) operand.Mem { return operand.Mem{Base: p, Index: i, Scale: 4} }
	build.ANDQ(operand.I8(-8), n)
	build.XORQ(i, i)
	build.Label("next")
	build.CMPQ(i, n)
	build.JGE(operand.LabelRef("done"))
	v := term(at)
	build.VADDPS(at(dst), v, v)
	build.VMOVUPS(v, at(dst))
	build.ADDQ(operand.U8(8), i)
	build.JMP(operand.LabelRef("next"))
	build.Label("done")
	build.VZEROUPPER()
	build.RET()
}

func add() {
	build.TEXT("addAVX2", build.NOSPLIT, "func(dst, x []float32)")
	build.Pragma("noescape")
	x := base("x")
	accumulate(func(at func(reg.Register) operand.Mem) reg.VecVirtual {
		v := build.YMM()
		build.VMOVUPS(at(x), v)
		return v
	})
}

func addGated() {
	build.TEXT("addGatedAVX2", build.NOSPLIT, "func(dst, x, gate []float32)")
	build.Pragma("noescape")
	x, gate, zero, one := base("x"), base("gate"), build.YMM(), build.YMM()
	build.VXORPS(zero, zero, zero)
	build.VBROADCASTSS(build.ConstData("one", operand.F32(1)), one)
	accumulate(func(at func(reg.Register) operand.Mem) reg.VecVirtual {
		v, g := build.YMM(), build.YMM()
		build.VMAXPS(at(x), zero, v)
		build.VMAXPS(at(gate), zero, g)
		build.VMINPS(one, g, g)
		build.VMULPS(g, v, v)
		return v
	})
}
