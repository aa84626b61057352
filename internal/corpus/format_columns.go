package corpus

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"example.com/crfkit/internal/option"
)

// columnsFormat is CRF++'s format: one token per row, cells between blanks, and a blank line after each sentence.
type columnsFormat struct{}

func (columnsFormat) getProperties() formatProperties {
	return formatProperties{
		name: "columns", delimiter: blankLineDelimiter, hasLabels: true, columnCount: inferredColumnCount,
		allowsLegacyBytes: true, allowsCRInGap: true, documentMarker: "-DOCSTART-",
	}
}

func (columnsFormat) detectMismatch(text []byte, o *Options) error {
	if err := detectJSON(text, o.Format); err != nil {
		return err
	}
	if err := detectCoNLLU(text, o.Format); err != nil && !o.AcceptsCoNLLUAsColumns {
		return err
	}
	lines := sampleLines(text, true)
	if o.Labelled && o.LabelColumn.position == 0 && startWithLabels(lines) {
		return option.Errorf("these rows start with their label; use %s for attribute lists, or else %s",
			option.InputFormat.With(CRFsuite), option.LabelColumn.With(0))
	}
	if o.ExpectsCharacters != nil && startWithText(lines) && o.ExpectsCharacters() {
		return option.Errorf("the model labels single characters, but these rows start with several; use %s for raw lines, or %s for words",
			option.InputFormat.With(Text), option.InputFormat.With(Segmented))
	}
	if o.ExpectsWordLines && areSentences(lines) {
		return option.Errorf("these rows look like whole sentences; use %s for words, %s for word/TAG, or %s if they are rows",
			option.InputFormat.With(Tokens), option.InputFormat.With(Tagged), option.InputFormat.With(Columns))
	}
	return nil
}

func (columnsFormat) parse(b *Batch, text []byte) error {
	err := b.splitRows(text)
	if position := b.source.LabelColumn.position; b.source.Labelled && position > 0 {
		b.truncate(b.Len())
		b.copyLabelColumn(position - 1)
	}
	if b.source.Labelled && b.isUnicode {
		b.trimLabels()
	}
	if b.hasFirstSentence {
		if firstRowErr := b.checkFirstRow(); firstRowErr != nil {
			b.truncate(0)
			return firstRowErr
		}
	}
	return err
}

// splitRows fills b.Cells, b.Rows and b.Sentences.
func (b *Batch) splitRows(text []byte) error {
	const byteOrderMarkPrefix = 0xbbef // its first two bytes, little-endian
	resolver := rowResolver{batch: b, text: text, minWidth: b.source.getMinWidth(), sentence: -1}
	fastPathWidth := b.layout.width // unindented rows of this width bypass the resolver
	if fastPathWidth < resolver.minWidth {
		fastPathWidth = -1
	}
	b.Rows = slices.Grow(b.Rows, countLines(text))
	cells, firstCell := b.Cells, 0
	cellStart, lineOffset := 0, 0
	var padded [blockBytes]byte
	for block := 0; block < len(text); block += blockBytes {
		for mask := computeMask(getBlock(text[block:], &padded), blankBytes); mask != 0; mask &= mask - 1 {
			offset := block + bits.TrailingZeros64(mask)
			c := text[offset]
			if separatorMask>>(c&63)&1 == 0 {
				continue
			}
			if offset > cellStart {
				cells = append(cells, newSpan(cellStart, offset))
			}
			cellStart = offset + 1
			if c != '\n' {
				continue
			}
			if len(cells)-firstCell == fastPathWidth && text[lineOffset] > ' ' && binary.LittleEndian.Uint16(text[lineOffset:]) != byteOrderMarkPrefix {
				b.Rows = append(b.Rows, uint32(len(cells)))
			} else {
				b.Cells = cells
				if err := resolver.endLine(lineOffset); err != nil {
					return b.newErrorAt(lineOffset, err)
				}
				cells = b.Cells
			}
			firstCell = len(cells)
			lineOffset = offset + 1
		}
	}
	b.Cells = cells
	return nil
}

const separatorMask uint64 = 1<<' ' | 1<<'\t' | 1<<'\r' | 1<<'\n'
