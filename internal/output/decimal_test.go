package output

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

func TestAppendProbabilityMatchesFmt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		millionths := rapid.IntRange(0, 1e6).Draw(t, "millionths")
		p := max(0, (float64(millionths)+rapid.Float64Range(-0.499, 0.499).Draw(t, "fraction"))/1e6)
		if got, expected := string(appendProbability(nil, p)), fmt.Sprintf("%.6f", p); got != expected {
			t.Fatalf("%v printed as %s, expected %s", p, got, expected)
		}
	})
}
