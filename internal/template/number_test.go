package template

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestParseNumberMatchesParseFloat(t *testing.T) {
	const alphabet = "000123456789..-+e"
	texts := []string{"", "-", ".", "-.", "-0", "5.", ".5", "1.2.3", "16777216", "16777217", "1.6777217", ".0000000001", "0.00000000001"}
	r := rand.New(rand.NewPCG(1, 2))
	for range 100000 {
		text := make([]byte, 1+r.IntN(12))
		for i := range text {
			text[i] = alphabet[r.IntN(len(alphabet))]
		}
		texts = append(texts, string(text))
	}
	for _, text := range texts {
		expected, err := strconv.ParseFloat(text, 32)
		got, isValid := parseNumber([]byte(text))
		if isValid != (err == nil) || isValid && math.Float32bits(got) != math.Float32bits(float32(expected)) {
			t.Fatalf("parseNumber(%q) = %v, %v; expected %v, %v", text, got, isValid, expected, err)
		}
	}
}
