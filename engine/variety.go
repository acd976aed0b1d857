package engine

import (
	"math"
	"math/bits"

	"github.com/stillme/stillme/engine/key"
)

// variety estimates how many different runs of three keys have been typed. It
// is a HyperLogLog with Cohen's HIP estimator, so it holds 128 small maxima
// rather than the runs, and it is never stored.
type variety struct {
	recent    uint64
	registers [128]uint8
	unspent   float64
}

func (v *variety) add(k key.Key) {
	v.recent = (v.recent<<8 | uint64(k)) & 0xffffff
	hash := v.recent * 0x9e3779b97f4a7c15
	hash = (hash ^ hash>>32) * 0xd6e8feb86659fd93
	register, rank := &v.registers[hash>>57], uint8(bits.LeadingZeros64(hash<<7))+1
	if rank <= *register {
		return
	}
	var chance float64 // that a new run would have changed a register
	for _, r := range v.registers {
		chance += math.Ldexp(1, -int(r)) / float64(len(v.registers))
	}
	v.unspent += 1 / chance
	*register = rank
}

// take gives the number of new runs since the last call, at most limit.
func (v *variety) take(limit int) uint8 {
	n := min(int(v.unspent), limit)
	v.unspent -= float64(n)
	return uint8(n)
}
