package model

import (
	"reflect"
	"testing"
)

func TestSplitLabelsKeepsSharedFields(t *testing.T) {
	labels := []string{"B-B", "B-n-n", "E-n", "S-B", "O"}
	for separator, expected := range map[string][][]uint32{
		"-": {{0, 1}, {0, 2}, {2}, {1}, nil},
		"|": make([][]uint32, len(labels)),
		"":  make([][]uint32, len(labels)),
	} {
		parts, err := SplitLabels(labels, separator)
		if err != nil || !reflect.DeepEqual(parts.ListParts(), expected) {
			t.Errorf("separator %q gives %v, %v; expected %v", separator, parts.ListParts(), err, expected)
		}
	}
}
