package template

import (
	"math"
	"strconv"
)

// parseNumber returns the float32 nearest to a finite number in the syntax of strconv.ParseFloat.
func parseNumber(text []byte) (x float32, isValid bool) {
	if x, isShort := parseShortDecimal(text); isShort {
		return x, true
	}
	number, err := strconv.ParseFloat(string(text), 32)
	return float32(number), err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

// exactPowersOfTen are those that a float32 holds exactly.
var exactPowersOfTen = [...]float32{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10}

// parseShortDecimal parses a number such as -0.125, if its digits and its scale are both exact in float32.
// Their quotient is then correctly rounded.
func parseShortDecimal(text []byte) (x float32, isShort bool) {
	if len(text) == 0 || len(text) > len(exactPowersOfTen) {
		return 0, false
	}
	signLength := 0
	if text[0] == '-' {
		signLength = 1
	}
	digits, fractionLength := int64(0), 0
	for i, c := range text[signLength:] {
		switch remainingLength := len(text) - signLength - i - 1; {
		case c-'0' <= 9:
			digits = 10*digits + int64(c-'0')
		case c == '.' && fractionLength == 0 && remainingLength > 0:
			fractionLength = remainingLength
		default:
			return 0, false
		}
	}
	return float32(1-2*signLength) * float32(digits) / exactPowersOfTen[fractionLength], digits <= 1<<24 && len(text) > signLength
}
