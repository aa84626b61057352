package crfpp

import (
	"bufio"
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
	"example.com/crfkit/internal/template"
)

// CRF++'s text model is five parts with a blank line between them: header, labels, templates, features and weights.

func readText(m *model.Model, src codec.Source) error {
	l, err := codec.NewLineReader(src)
	if err != nil {
		return err
	}
	count, columns, err := readTextHeader(l)
	if err != nil {
		return err
	}
	labels, err := readParagraph(l, "labels", model.MaxLabels)
	if err != nil {
		return err
	}
	templates, err := readParagraph(l, "templates", template.MaxTemplates)
	if err != nil {
		return err
	}
	if err := setHeader(m, labels, templates, int(columns)); err != nil {
		return err
	}
	features := importedFeatures{widths: m.RowWidths(), weightCount: count}
	for line := l.ReadLine(); len(line) > 0; line = l.ReadLine() {
		id, key, found := bytes.Cut(line, []byte(" "))
		if !found {
			return l.NewSyntaxError("an id and a feature", line)
		}
		if err := features.add(key, codec.ParseCount(id)); err != nil {
			return l.AddLineNumber(err)
		}
	}
	weights, err := readTextWeights(l, count)
	if err != nil {
		return err
	}
	tables, err := features.buildTables(func(dst []float32, id int) { copy(dst, weights[id:]) })
	m.SetTables(tables)
	return err
}

func readTextHeader(l *codec.LineReader) (weights, columns int64, err error) {
	weights, columns = -1, -1
	for line := l.ReadLine(); len(line) > 0; line = l.ReadLine() {
		switch name, value, _ := bytes.Cut(line, []byte(":")); string(name) {
		case "version":
			if codec.ParseCount(value) != formatVersion {
				return 0, 0, l.NewSyntaxError("version: 100, with LF or CR LF at its end", line)
			}
		case "maxid":
			weights = codec.ParseCount(value)
		case "xsize":
			columns = codec.ParseCount(value)
		}
	}
	if weights < 0 || weights > maxWeights || columns < 0 {
		return 0, 0, l.AddLineNumber(codec.NewCorruptError("the header lacks a valid maxid or xsize"))
	}
	return weights, columns, nil
}

// readParagraph returns the lines up to the next empty one, at most maxCount. itemName is used in errors.
func readParagraph(l *codec.LineReader, itemName string, maxCount int) ([]string, error) {
	var texts []string
	for line := l.ReadLine(); len(line) > 0; line = l.ReadLine() {
		if len(texts) == maxCount {
			return nil, l.AddLineNumber(fmt.Errorf("more than the limit of %d %s", maxCount, itemName))
		}
		texts = append(texts, string(line))
	}
	return texts, nil
}

func readTextWeights(l *codec.LineReader, count int64) ([]float32, error) {
	weights := make([]float32, 0, min(count, int64(len(l.Rest)/2)))
	for range count {
		line := l.ReadLine()
		w, ok := codec.ParseWeight(line)
		if !ok {
			return nil, l.NewSyntaxError("a weight", line)
		}
		weights = append(weights, w)
		// Without its line end, only the full count of decimals shows that the last weight is complete.
		if len(l.Rest) == 0 && l.LacksFinalLineEnd && len(line)-bytes.IndexByte(line, '.') <= weightDecimals {
			return nil, l.AddLineNumber(codec.ErrMissingLineEnd)
		}
	}
	return weights, l.CheckEnd()
}

func writeText(m *model.Model, w *bufio.Writer, threads int) error {
	e, err := newExport(m)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "version: %d\ncost-factor: 1\nmaxid: %d\nxsize: %d\n\n", formatVersion, m.WeightCount(), m.Columns)
	for _, paragraph := range [][]string{e.labels, e.templates} {
		w.WriteString(strings.Join(paragraph, "\n") + "\n\n")
	}
	err = e.writeFeatures(w, threads, func(dst []byte, f exportedFeature) ([]byte, error) {
		dst = append(strconv.AppendInt(dst, f.id, 10), ' ')
		return append(append(dst, f.key...), '\n'), checkExportKey(f.key, f.table)
	})
	if err != nil {
		return err
	}
	w.WriteByte('\n')
	return e.writeFeatures(w, threads, func(dst []byte, f exportedFeature) ([]byte, error) {
		for _, weight := range f.row {
			dst = append(appendWeight(dst, weight), '\n')
		}
		return dst, model.CheckFinite(f.row)
	})
}

const weightDecimals = 16

// appendWeight formats w as C's %.16f does. |w| = mantissa/2^shift, so its digits are mantissa·10¹⁶/2^shift, rounded half to even.
func appendWeight(dst []byte, w float32) []byte {
	const scale = 1e16
	floatBits := math.Float32bits(w)
	mantissa, shift := uint64(floatBits&(1<<23-1)|1<<23), 150-int(floatBits>>23&0xff)
	switch {
	case w == 0:
		return append(dst, "0.0000000000000000"...)
	case shift < 14 || shift > 63: // |w| >= 1024 or |w| < 2⁻⁴⁰
		return strconv.AppendFloat(dst, float64(w), 'f', weightDecimals, 64)
	case w < 0:
		dst = append(dst, '-')
	}
	high, low := bits.Mul64(mantissa, scale)
	scaled, remainder := high<<(64-shift)|low>>shift, low<<(64-shift)
	if remainder > 1<<63 || remainder == 1<<63 && scaled&1 == 1 {
		scaled++
	}
	dst = strconv.AppendUint(dst, scaled/scale, 10)
	point := len(dst)
	dst = strconv.AppendUint(dst, scale+scaled%scale, 10) // a 1, which becomes the point, and the padded decimals
	dst[point] = '.'
	return dst
}
