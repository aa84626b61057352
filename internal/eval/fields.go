package eval

import "example.com/crfkit/internal/corpus"

// A Field is the token accuracy of one CoNLL-U field of the label.
type Field struct {
	Name string `json:"name"`
	Ratio
}

// SetFields fills r.Fields, for labels that are made of the column's fields.
func (r *Report) SetFields(column corpus.LabelColumn) {
	r.Fields = nil
	for _, name := range column.FieldNames() {
		r.Fields = append(r.Fields, Field{name, Ratio{Count: r.Tokens.Total, Total: r.Tokens.Total}})
	}
	for _, confusion := range r.Confusions {
		gold, predicted := column.SplitLabel(confusion.Gold), column.SplitLabel(confusion.Predicted)
		for i := range r.Fields {
			if gold[i] != predicted[i] {
				r.Fields[i].Count -= confusion.Count
			}
		}
	}
	for i := range r.Fields {
		r.Fields[i].Ratio = r.Fields[i].withPercent()
	}
}
