package corpus

import "math"

// MaxValue bounds the magnitude of an attribute's value and of a sentence's weight.
const MaxValue = math.MaxFloat32

// ResetAttributes empties the batch, and makes it one of attribute lists. Fill it with
// [Batch.AddAttribute], [Batch.EndAttributeRow], [Batch.SetWeight] and [Batch.EndSentence],
// none of which allocates once the batch has grown to its working size.
func (b *Batch) ResetAttributes() {
	b.Reset()
	b.format = CRFsuite
}

// AddAttribute copies an attribute into the open row. The caller must ensure that value is finite.
func (b *Batch) AddAttribute(name []byte, value float32) {
	b.Text = append(b.Text, name...)
	b.Cells = append(b.Cells, newSpan(len(b.Text)-len(name), len(b.Text)))
	b.Values = setSparseValue(b.Values, len(b.Cells)-1, value)
}

// EndAttributeRow ends the open row with its label, which may be empty when tagging.
func (b *Batch) EndAttributeRow(label []byte) {
	b.AddAttribute(label, 1)
	b.endRow()
}

// SetWeight sets the weight of the open sentence. The caller must ensure that it is finite and >= 0.
func (b *Batch) SetWeight(weight float32) { b.Weights = setSparseValue(b.Weights, b.Len(), weight) }

// Value returns the value of the cell at an index of Cells.
func (b *Batch) Value(cell int) float32 { return getSparseValue(b.Values, cell) }

// Weight returns the weight of a sentence.
func (b *Batch) Weight(sentence int) float32 { return getSparseValue(b.Weights, sentence) }

// setSparseValue sets values[index], and fills any gap with 1. An empty slice stays empty if value is 1.
func setSparseValue(values []float32, index int, value float32) []float32 {
	if value == 1 && len(values) == 0 {
		return values
	}
	values = padWithOnes(values, index+1)
	values[index] = value
	return values
}

func getSparseValue(values []float32, index int) float32 {
	if len(values) == 0 {
		return 1
	}
	return values[index]
}

// resizeSparseValues truncates values to length, or pads it with 1. An empty slice stays empty.
func resizeSparseValues(values []float32, length int) []float32 {
	if len(values) == 0 {
		return values
	}
	return padWithOnes(values, length)[:length]
}

func padWithOnes(values []float32, length int) []float32 {
	for len(values) < length {
		values = append(values, 1)
	}
	return values
}
