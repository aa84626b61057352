// Package codec defines what a model file format implements, and holds the I/O primitives that the formats share.
package codec

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/option"
)

// PrefixBytes is the length of the file prefix that determines its format.
const PrefixBytes = 16

// A Codec reads, and optionally writes, one file format.
type Codec struct {
	Format model.Format
	// Matches reports whether a file that starts with prefix, which has at most PrefixBytes bytes, is in this format.
	Matches func(prefix []byte) bool
	// Read fills m. Its tables may retain src.
	Read func(m *model.Model, src Source) error
	// Check returns an error if the format cannot store m with weightCount weights. It must not read m's tables,
	// and m.Labels may be nil. It is nil for a read-only format, as Write is.
	Check func(m *model.Model, weightCount int64) error
	// Write writes a model that has passed Check. It may ignore errors from w, which Flush reports.
	Write func(m *model.Model, w *bufio.Writer, threads int) error
}

// Decode returns the model in src. Its errors name src.
func (c *Codec) Decode(src Source) (*model.Model, error) {
	m := &model.Model{Format: c.Format, Info: model.Info{Imported: c.Format != model.Native}}
	if err := c.Read(m, src); err != nil {
		return nil, src.AddLocation(err)
	}
	return m, nil
}

// CheckWritable is Check, with an error for a read-only format.
func (c *Codec) CheckWritable(m *model.Model, weightCount int64) error {
	if c.Write == nil {
		return fmt.Errorf("cannot write models in the %s format", c.Format)
	}
	if c.Format != model.Native && m.HasSplitLabels() {
		return option.Errorf("format %s cannot map BIOES back to the data's labels; train with %s", c.Format, option.TrainScheme.With("none"))
	}
	if c.Format != model.Native && m.Info.OutsideBias != 0 {
		return option.Errorf("format %s cannot store the bias of %s", c.Format, option.TuneBias)
	}
	return c.Check(m, weightCount)
}

// Encode validates m and writes it. threads is the worker count, or 0 for all cores; the output does not depend on it.
func (c *Codec) Encode(w io.Writer, m *model.Model, threads int) error {
	if err := cmp.Or(m.CheckHeader(), m.Templates.CheckLists()); err != nil {
		return err
	}
	if err := c.CheckWritable(m, m.WeightCount()); err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 1<<16)
	if err := c.Write(m, out, threads); err != nil {
		return err
	}
	return out.Flush()
}
