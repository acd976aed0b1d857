package secret

import (
	"strings"
	"testing"
)

func TestCodeSurvivesBeingCopiedByHand(t *testing.T) {
	for range 200 {
		code := Code()
		sloppy := strings.NewReplacer("-", " ", "0", "o", "1", "l").Replace(strings.ToLower(code)) + "\n"
		if got, ok := ParseCode(sloppy); !ok || got != code {
			t.Fatalf("ParseCode(%q) = %q, %v; want %q", sloppy, got, ok, code)
		}
	}
	for _, bad := range []string{"", "ABCD-EFGH", "ABCD-EFGH-JK*N-PQRS", "ABCD-EFGH-JKMN-PQRS-T"} {
		if _, ok := ParseCode(bad); ok {
			t.Errorf("ParseCode accepted %q", bad)
		}
	}
}

func TestPassword(t *testing.T) {
	hash := HashPassword("correct horse")
	if !CheckPassword(hash, "correct horse") || CheckPassword(hash, "correct horsf") || CheckPassword("", "") {
		t.Error("only the right password may match")
	}
	if hash == HashPassword("correct horse") {
		t.Error("the hash is not salted")
	}
}
