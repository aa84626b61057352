package dataset

// ConditionOnPreviousLabel returns the dataset on which a MEMM is trained. There the previous
// label is known, so a bigram feature is one row of its matrix, and takes a slot among the unigrams.
func (d *Dataset) ConditionOnPreviousLabel() *Dataset {
	nodes := d.Nodes.newEmpty(len(d.Nodes.IDs) + len(d.Classes)*d.Edges.Count)
	nodes.Count += d.Edges.Count
	for _, start := range d.Edges.GroupStarts[1:] {
		nodes.GroupStarts = append(nodes.GroupStarts, d.Nodes.Count+start)
	}
	if nodes.Starts != nil {
		nodes.GroupStarts = []int{0, nodes.Count}
	}
	classes := make([]uint32, len(d.Classes))
	for token, class := range d.Classes {
		nodes.appendItems(&d.Nodes, token, token+1)
		for _, row := range d.Edges.GetIDs(int(class), int(class)+1) {
			if d.Layout.Copies[row] > 0 {
				row += uint32(d.Gold[token-1])
			}
			nodes.appendToLastItem(row)
		}
		classes[token] = min(class, 1)
	}
	conditioned := *d
	conditioned.Nodes, conditioned.Edges = nodes, SlotTable{GroupStarts: []int{0}}
	conditioned.Classes, conditioned.ClassCount = classes, 2
	return &conditioned
}
