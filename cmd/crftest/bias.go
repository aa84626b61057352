package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// addBias parses one value of --bias. A label may itself contain "=".
func (f *flags) addBias(text string) error {
	label, number, _ := strings.CutLast(text, "=")
	bias, err := strconv.ParseFloat(number, 64)
	if label == "" || err != nil {
		return errors.New("expected LABEL=X, such as O=-1.5")
	}
	if _, isRepeated := f.options.Bias[label]; isRepeated {
		return fmt.Errorf("the label %q is given twice", label)
	}
	if f.options.Bias == nil {
		f.options.Bias = map[string]float64{}
	}
	f.options.Bias[label] = bias
	return nil
}
