// Package secret makes and hashes the console's passwords, tokens and join codes.
package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base32"
	"encoding/base64"
	"fmt"
	"strings"

	"golang.org/x/crypto/argon2"
)

// Token returns a new bearer secret of 130 random bits.
func Token() string { return rand.Text() }

// ID returns a new name for a row. It is unguessable but grants nothing.
func ID() string { return strings.ToLower(rand.Text()[:16]) }

// Hash returns what is stored in place of a token or a code. A fast hash is
// enough because both are random and too long to search.
func Hash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// Codes are copied from paper, so they use Crockford's alphabet, which has no look-alikes.
const codeAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"

// Code returns a new join code of 80 random bits, as four groups of four.
func Code() string {
	var random [10]byte
	_, _ = rand.Read(random[:]) // documented never to fail
	code, _ := ParseCode(base32.NewEncoding(codeAlphabet).EncodeToString(random[:]))
	return code
}

// ParseCode returns the canonical spelling of a code as a person typed it.
func ParseCode(typed string) (code string, ok bool) {
	s := strings.Join(strings.Fields(strings.ToUpper(typed)), "")
	s = strings.NewReplacer("-", "", "–", "", "O", "0", "I", "1", "L", "1").Replace(s)
	if len(s) != 16 || strings.Trim(s, codeAlphabet) != "" {
		return "", false
	}
	return s[:4] + "-" + s[4:8] + "-" + s[8:12] + "-" + s[12:], true
}

// Argon2id at OWASP's recommended cost. Each hash records its own, so these can be raised.
const (
	memoryKiB = 19 * 1024
	passes    = 2
	costs     = "m=%d,t=%d,p=1"
)

// hashing bounds the memory and processor time that a flood of sign-ins can take.
var hashing = make(chan struct{}, 1)

func derive(password string, salt []byte, memory, time uint32) string {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	b64 := base64.RawStdEncoding.EncodeToString
	key := argon2.IDKey([]byte(password), salt, time, memory, 1, 32)
	return fmt.Sprintf("$argon2id$v=19$"+costs+"$%s$%s", memory, time, b64(salt), b64(key))
}

// HashPassword returns a salted hash in the PHC string format.
func HashPassword(password string) string {
	return derive(password, []byte(rand.Text()), memoryKiB, passes)
}

// CheckPassword reports whether password made hash. An empty hash matches
// nothing but takes as long, so timing does not tell which accounts exist.
func CheckPassword(hash, password string) bool {
	parts := strings.Split(hash, "$")
	if len(parts) != 6 {
		HashPassword(password)
		return false
	}
	var memory, time uint32
	if _, err := fmt.Sscanf(parts[3], costs, &memory, &time); err != nil || time == 0 {
		return false
	}
	salt, err := base64.RawStdEncoding.DecodeString(parts[4])
	return err == nil && subtle.ConstantTimeCompare([]byte(derive(password, salt, memory, time)), []byte(hash)) == 1
}
