package template

import (
	"math/big"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestHashMatchesBigIntegerPolynomial(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := rapid.Uint64Range(0, modulus-1).Draw(t, "base")
		defer SetHashBase(SetHashBase(base))
		key := rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(t, "key")
		expected := new(big.Int)
		for _, c := range key {
			expected.Add(expected, big.NewInt(int64(c)+1))
			expected.Mul(expected, new(big.Int).SetUint64(base))
		}
		expected.Mod(expected, big.NewInt(modulus))
		if got := Hash(key); got != expected.Uint64() {
			t.Fatalf("Hash = %d, expected %d", got, expected)
		}
		split := rapid.IntRange(0, len(key)).Draw(t, "split")
		if got := reduce(newDigest(key[split:]).appendTo(Hash(key[:split]))); got != expected.Uint64() {
			t.Fatalf("composed hash = %d, expected %d", got, expected)
		}
	})
}

// The last pair is a Thue-Morse string and its complement, which collide modulo 2⁶⁴ for every odd base.
func TestHashSeparatesCollisionsModuloPowerOfTwo(t *testing.T) {
	a, b := "a", "b"
	for range 11 {
		a, b = a+b, b+a
	}
	for _, pair := range [][2]string{{"eadaaenaaaai", "akaihaalsioa"}, {"3073981016109410", "9816729991703567"}, {"", "\x00"}, {a, b}} {
		if Hash([]byte(pair[0])) == Hash([]byte(pair[1])) {
			t.Errorf("%.20q and %.20q collide", pair[0], pair[1])
		}
	}
}

func TestInternerIsExactUnderCollisions(t *testing.T) {
	defer SetHashBase(SetHashBase(1))
	rapid.Check(t, func(t *rapid.T) {
		var interner Interner
		var distinct []string
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`[abc]{0,5}`), 100, 200).Draw(t, "texts") {
			if _, found := interner.Find([]byte(text)); found != slices.Contains(distinct, text) {
				t.Fatalf("Find(%q) = %v", text, found)
			} else if !found {
				distinct = append(distinct, text)
			}
			if id := interner.Intern([]byte(text)); int(id) != slices.Index(distinct, text) || string(interner.At(id)) != text {
				t.Fatalf("Intern(%q) = %d, expected %d", text, id, slices.Index(distinct, text))
			}
		}
	})
}

func TestViewCacheIsExactUnderCollisions(t *testing.T) {
	defer SetHashBase(SetHashBase(1))
	s := mustParse(t, "U%x[0,0|prefix 1]%x[0,0|prefix 1|same -1]")
	if got, expected := expandFirstTemplate(t, s, "ab ba bc"), "Uafalse Ubfalse Ubtrue"; got != expected {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestTuplesDecodeToExpandedKeys(t *testing.T) {
	defer SetHashBase(SetHashBase(1))
	s := mustParse(t, "U%x[0,0]/%x[-2,0|lower]\nU%x[1,0]/%x[@-1,0|lower]\nU%x[0,1|length]%x[1,0|same 1]\nU\nU"+strings.Repeat("%x[0,0]", 15))
	cells := NewCellTable(s)
	codec := cells.NewTupleCodec(s.Unigram)
	overflowCount := 0
	for _, sentences := range [][]string{{"ab/1 ba/22 Ab/1", "", "ba/3"}, {"c/1 d/1 e/1 f/1 g/1 h/1 i/1 j/1 k/1 l/1 l/1 m/1 n/1 ab/333"}} {
		f := loadFrame(t, s, sentences...)
		for task := range cells.TaskCount() {
			cells.Intern(f, task)
		}
		tuples := make([]uint64, f.batch.TokenCount())
		for index, template := range s.Unigram {
			codec.Encode(f, index, 0, tuples)
			for token, expected := range expandKeys(t, f, template) {
				if tuples[token] == NoTuple && len(template.macros) == 15 {
					overflowCount++
				} else if got := string(codec.AppendKey(nil, tuples[token])); got != expected {
					t.Errorf("%v at token %d: got %q, expected %q", template, token, got, expected)
				}
			}
		}
	}
	if overflowCount == 0 {
		t.Error("expected a cell id that overflows a 4-bit field")
	}
}
