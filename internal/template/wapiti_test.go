package template

import "testing"

func TestWapitiDialect(t *testing.T) {
	for _, c := range []struct{ line, sentence, expected string }{
		{"u%x[-5,0]%x[ 5,0]", "a b", "u_x-#_x+4 u_x-4_x+#"},
		{"u%x[@0,0]%x[@-1,0]%x[@-3,0]", "a b", "u_x-1b_x-1 u_x-1b_x-1"},
		{"u%x[010,0]", "0 1 2 3 4 5 6 7 8", "u8 u_x+1 u_x+2 u_x+3 u_x+4 u_x+# u_x+# u_x+# u_x+#"},
		{"u%X[0,0]", "ÉAB", "uÉab"},
		{`u%m[0,0,".?$"]`, "é", "u\xa9"},
		{`u%m[-1,0,".?.?$"]`, "a", "u-1"},
		{`u%t[0,0,"^\u"]`, "É E \xc9", "ufalse utrue ufalse"},
		{`u%t[0,0,"^é?$"]`, "é \xc3 x", "utrue utrue ufalse"},
		{`u%m[0,0,"\A\d*\D"]`, "a-12bc", "u-12b"},
		{`u%M[0,0,"a$(\.[+"]`, "a$(.[+", "ua$(.[+"},
		{`u%m[0,0,"-?\d\p"]`, "--1!", "u-1!"},
	} {
		s, err := ParseStored("model", []string{c.line}, Wapiti)
		if err != nil {
			t.Fatal(err)
		}
		if got := expandFirstTemplate(t, s, c.sentence); got != c.expected {
			t.Errorf("%s on %q gives %q, expected %q", c.line, c.sentence, got, c.expected)
		}
	}
}

func TestWapitiDialectErrors(t *testing.T) {
	for line, expected := range map[string]string{
		`u%m[0,0,"a?ac"]`: "miscounts",
		`u%x[0,0|lower]`:  `expected "]"`,
		`u%v[0,0]`:        "unknown macro",
	} {
		_, err := ParseStored("model", []string{line}, Wapiti)
		assertErrorContains(t, err, expected)
	}
}
