// Package native reads and writes crfkit's own model format.
package native

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
	"example.com/crfkit/internal/template"
)

// The native format, which docs/model-format.md specifies: a header, blocks, a directory of sections, and a trailer
// that locates the directory. So it is written in one pass, and opened by reading the directory alone.
const (
	magic         = "\x89crfkit\n"
	formatVersion = 1
	headerSize    = len(magic) + 4
	trailerSize   = 8 + 4 + len(magic)
)

// A reader skips a section that it does not know if its name is in lower case, and else refuses the model.
const (
	labelsSection    = "Labels"
	templatesSection = "Templates"
	startSection     = "Start"
	unigramsSection  = "Unigrams"
	bigramsSection   = "Bigrams"
	partsSection     = "Parts"
	listsSection     = "Lists"
	infoSection      = "Info"
	bytesSection     = "Bytes"
	decodingSection  = "Decoding" // empty; makes a reader that would ignore Info.TrainScheme or Info.OutsideBias refuse the model
	packedSection    = "Packed"   // empty; makes a reader without packedCoding refuse the model as too new, and not as corrupt
	utf8Section      = "utf8"
	variantsSection  = "variants"
)

var tableSections = [2]string{unigramsSection, bigramsSection}

// Codec is the native format.
var Codec = &codec.Codec{
	Format:  model.Native,
	Matches: func(prefix []byte) bool { return bytes.HasPrefix(prefix, []byte(magic)) },
	Read:    readModel,
	Check:   checkModel,
	Write:   writeModel,
}

func checkModel(m *model.Model, weightCount int64) error {
	return cmp.Or(model.CheckWeightCount(weightCount), checkListBytes(m.Templates))
}

func writeModel(m *model.Model, w *bufio.Writer, threads int) error {
	info, err := json.Marshal(m.Info)
	if err != nil {
		return err
	}
	var directory []byte
	addSection := func(name string, body []byte) { directory = appendString(appendString(directory, name), body) }
	addSection(infoSection, info)
	addSection(labelsSection, appendStrings(nil, m.Labels))
	addSection(templatesSection, appendStrings(appendNumber([]byte{byte(m.Templates.Dialect)}, m.Columns), m.Templates.Lines()))
	if m.Start != nil {
		addSection(startSection, codec.AppendFloats(nil, m.Start))
	}
	parts := m.GetLabelParts()
	if parts != nil {
		addSection(partsSection, appendLabelParts(nil, parts))
	}

	w.Write(binary.LittleEndian.AppendUint32([]byte(magic), formatVersion))
	blocks := blockWriter{w: w, threads: threads, step: m.Info.Step, offset: headerSize}
	for i, table := range m.Tables() {
		index, err := blocks.writeTable(table, parts != nil)
		if err != nil {
			return err
		}
		addSection(tableSections[i], index)
	}
	if index := blocks.writeLists(m.Templates); index != nil {
		addSection(listsSection, index)
	}
	if blocks.text.needsUTF8() {
		addSection(utf8Section, nil)
	}
	if m.CellEncoding.NeedsConversion() {
		addSection(bytesSection, nil)
	}
	if m.AdjustsDecoding() {
		addSection(decodingSection, nil)
	}
	if canPack(m.Unigrams.Width(), parts != nil) {
		addSection(packedSection, nil)
	}
	if m.HasVariantCodes {
		addSection(variantsSection, nil)
	}

	if err := checkDirectorySize(len(directory), maxDecompressedBytes); err != nil {
		return err
	}
	w.Write(appendDirectory(nil, directory))
	return nil
}

// appendDirectory appends the compressed directory and the trailer.
func appendDirectory(dst, directory []byte) []byte {
	compressed := appendCompressed(nil, directory)
	dst = binary.LittleEndian.AppendUint64(append(dst, compressed...), uint64(len(compressed)))
	return append(binary.LittleEndian.AppendUint32(dst, computeChecksum(compressed)), magic...)
}

var errUnsupportedVersion = errors.New("the model needs a newer crfkit")

func readModel(m *model.Model, src codec.Source) error {
	sections, err := readDirectory(src)
	if err != nil {
		return err
	}
	if err := readHeader(m, sections); err != nil {
		return err
	}
	if err := readLists(m.Templates, src, sections.takeDecoder(listsSection)); err != nil {
		return err
	}
	if _, isSparse := sections[partsSection]; isSparse {
		err = openSparseTables(m, src, sections)
	} else {
		err = openDenseTables(m, src, sections)
	}
	if err != nil {
		return err
	}
	for name := range sections {
		if name < "a" {
			return fmt.Errorf("%w: unknown section %.40q", errUnsupportedVersion, name)
		}
	}
	return model.CheckWeightCount(m.WeightCount())
}

func openDenseTables(m *model.Model, src codec.Source, s sections) (err error) {
	var tables [2]model.Table
	for i, width := range m.RowWidths() {
		if tables[i], err = openTable(src, s.takeDecoder(tableSections[i]), width, false); err != nil {
			return err
		}
	}
	m.SetTables(tables)
	return nil
}

// sections maps the name of each unread directory section to its body.
type sections map[string][]byte

// takeDecoder removes the named section and returns a decoder of it. A missing section is empty.
func (s sections) takeDecoder(name string) *wireDecoder {
	d := &wireDecoder{rest: s[name]}
	delete(s, name)
	return d
}

func readDirectory(src codec.Source) (sections, error) {
	header, err := src.ReadAt(nil, 0, int64(headerSize))
	if err != nil {
		return nil, err
	}
	if version := binary.LittleEndian.Uint32(header[len(magic):]); version != formatVersion {
		return nil, fmt.Errorf("%w: format version %d is not supported", errUnsupportedVersion, version)
	}
	end := src.Size - int64(trailerSize)
	trailer, err := src.ReadAt(nil, end, int64(trailerSize))
	if err != nil {
		return nil, err
	}
	if string(trailer[12:]) != magic {
		return nil, codec.NewCorruptError("no trailer: the file is truncated, or has trailing bytes")
	}
	size := int64(binary.LittleEndian.Uint64(trailer))
	compressed, err := extent{end - size, size, binary.LittleEndian.Uint32(trailer[8:])}.read(src, nil)
	if err != nil {
		return nil, err
	}
	const maxSections = 1 << 10
	outer := wireDecoder{rest: compressed}
	d := wireDecoder{rest: outer.readCompressed(nil, maxDecompressedBytes)}
	byName := sections{}
	for i := 0; i < maxSections && len(d.rest) > 0; i++ {
		name := d.readString()
		byName[string(name)] = d.readString()
	}
	if !outer.isComplete() || !d.isComplete() {
		return nil, codec.NewCorruptError("the directory is malformed")
	}
	return byName, nil
}

func readHeader(m *model.Model, s sections) error {
	if err := json.Unmarshal(s.takeDecoder(infoSection).rest, &m.Info); err != nil {
		return fmt.Errorf("%w, or is corrupt: %w", errUnsupportedVersion, err)
	}
	delete(s, decodingSection)
	delete(s, packedSection)
	_, m.NeedsUTF8 = s[utf8Section]
	_, m.HasVariantCodes = s[variantsSection]
	labels, templates, start := s.takeDecoder(labelsSection), s.takeDecoder(templatesSection), s.takeDecoder(startSection)
	m.Labels = labels.readStrings(model.MaxLabels)
	dialect := template.Dialect(templates.readNumber(int(template.Attributes)))
	m.Columns = templates.readNumber(math.MaxInt32)
	lines := templates.readStrings(template.MaxTemplates)
	if len(start.rest) > 0 {
		m.Start = make([]float32, len(m.Labels))
		for i := range m.Start {
			m.Start[i] = math.Float32frombits(start.readUint32())
		}
	}
	if !labels.isComplete() || !templates.isComplete() || !start.isComplete() {
		return codec.NewCorruptError("the labels or templates are malformed")
	}
	if err := m.SetTemplates(lines, dialect); err != nil {
		return err
	}
	if _, isBytewise := s[bytesSection]; isBytewise && m.Info.Encoding.IsStateless() {
		m.CellEncoding = m.Info.Encoding
		delete(s, bytesSection)
	}
	return nil
}

// An extent is a checksummed byte range of the file.
type extent struct {
	offset, size int64
	checksum     uint32
}

func (e extent) read(src codec.Source, buffer []byte) ([]byte, error) {
	data, err := src.ReadAt(buffer, e.offset, e.size)
	if err != nil {
		return nil, err
	}
	return data, e.verify(data)
}

func (e extent) verify(data []byte) error {
	if computeChecksum(data) != e.checksum {
		return codec.NewCorruptError("checksum mismatch at offset %d (was the file overwritten?)", e.offset)
	}
	return nil
}
