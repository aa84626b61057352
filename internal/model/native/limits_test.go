package native

import (
	"bytes"
	"fmt"
	"testing"

	"example.com/crfkit/internal/lexicon"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/modeltest"
	"example.com/crfkit/internal/template"
)

func TestOversizedListsAreNotWritten(t *testing.T) {
	const chunk = 1 << 26
	var lines []byte
	for name := range maxListBytes/chunk + 1 {
		lines = fmt.Appendf(lines, "U%%x[0,0|in l%d]\n", name)
	}
	set, err := template.Parse("template", lines)
	modeltest.RequireNoError(t, err)
	m, words := &model.Model{Templates: set}, lexicon.Load(make([]byte, chunk))
	for name := range maxListBytes/chunk + 1 {
		modeltest.RequireNoError(t, Codec.Check(m, 0))
		modeltest.RequireNoError(t, set.SetList(fmt.Sprint("l", name), words))
	}
	modeltest.AssertErrorContains(t, Codec.Check(m, 0), "limit of 2 GiB")
}

func TestOversizedListsAreNotDecompressed(t *testing.T) {
	block := bytes.Repeat(appendCompressed(nil, make([]byte, listChunkBytes)), maxListBytes/listChunkBytes+1)
	_, err := decompressList(block, maxListBytes)
	modeltest.AssertErrorContains(t, err, "limit of 2 GiB")
}

func TestCheckKeyLimits(t *testing.T) {
	var keys model.Keys
	for i := range 50 {
		keys.Append(fmt.Appendf(nil, "U%010d", i))
	}
	narrow, wide := KeySet{&keys, 2}, KeySet{&keys, targetBlockWeights} // one block, and a block of 20 directory bytes for each key
	modeltest.RequireNoError(t, CheckKeyLimits(narrow, wide))
	modeltest.RequireNoError(t, checkKeyLimits([]KeySet{narrow, wide}, 11, 1020))
	modeltest.AssertErrorContains(t, checkKeyLimits([]KeySet{narrow, wide}, 11, 1019), "directory of 1020 bytes")
	modeltest.AssertErrorContains(t, checkKeyLimits([]KeySet{narrow}, 10, 1020), "longer than the limit of 10 bytes")
}
