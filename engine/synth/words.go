package synth

import (
	"math/rand/v2"
	"strings"
)

const (
	glue    = `the of and to a in that is for it with on as we be this you have are not at from but or they will`
	content = `about after again answer before better budget change check client coming could customer data
		decide design draft early email enough every example figure final first follow friday group happy
		help idea important invoice just keep know later letter little look make market meeting might
		monday month morning need next number office open order other people place plan please point
		price problem project question quick ready really report review right school second send should
		small something soon start student summary system team thanks their thing think through time
		today together tomorrow travel under until update usually very visit want water week where which
		while work world would write year young`
)

var glueWords, contentWords = strings.Fields(glue), strings.Fields(content)

// sentence strings English words together, with now and then a corrected slip.
func sentence(r *rand.Rand) string {
	var s strings.Builder
	for i := range 6 + r.IntN(10) {
		if i > 0 {
			s.WriteByte(' ')
		}
		words := contentWords
		if r.IntN(5) < 2 {
			words = glueWords
		}
		s.WriteString(words[r.IntN(len(words))])
		if r.IntN(8) == 0 {
			s.WriteString(string('a'+r.Int32N(26)) + "\b")
		}
	}
	return s.String() + ". "
}
