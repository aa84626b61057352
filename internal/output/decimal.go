package output

import "strconv"

// appendProbability appends p, which is in [0, 1], with six decimals.
func appendProbability(dst []byte, p float64) []byte {
	millionths := uint32(p*1e6 + 0.5)
	high, low := &threeDigits[millionths/1000%1000], &threeDigits[millionths%1000]
	return append(dst, '0'+byte(millionths/1e6), '.', high[0], high[1], high[2], low[0], low[1], low[2])
}

// appendSignificant appends p, which is in [0, 1], as a JSON number with six significant digits.
func appendSignificant(dst []byte, p float64) []byte {
	if p >= 0.1 {
		return appendProbability(dst, p)
	}
	return strconv.AppendFloat(dst, p, 'g', 6, 64)
}

var threeDigits = func() (digits [1000][3]byte) {
	for n := range digits {
		digits[n] = [3]byte{'0' + byte(n/100), '0' + byte(n/10%10), '0' + byte(n%10)}
	}
	return digits
}()
