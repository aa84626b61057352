package model_test

import (
	"testing"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/crfpp"
	"example.com/crfkit/internal/model/modeltest"
	"example.com/crfkit/internal/model/native"
)

func TestMerge(t *testing.T) {
	a := modeltest.NewTwoLabelModel(t, "U%x[0,0]\nB", modeltest.Features{"Ua": {1, 2}, "Ub": {4, 0}}, modeltest.Features{"B": {1, 1, 1, 1}})
	b := modeltest.NewTwoLabelModel(t, "B\nU%x[ 0,0]", modeltest.Features{"Ub": {2, 1}, "Uc": {-1, 8}}, modeltest.Features{"B": {0, 1, 2, 3}})
	merged, err := model.Merge(modeltest.RoundTrip(t, a, crfpp.BinaryCodec), modeltest.RoundTrip(t, b, native.Codec))
	modeltest.RequireNoError(t, err)
	modeltest.AssertSameModel(t, merged, modeltest.NewTwoLabelModel(t, "U%x[0,0]\nB", modeltest.Features{"Ua": {0.5, 1}, "Ub": {3, 0.5}, "Uc": {-0.5, 4}}, modeltest.Features{"B": {0.5, 1, 1.5, 2}}))

	_, err = model.Merge(a, b, modeltest.NewSmallModel(t))
	modeltest.AssertErrorContains(t, err, "model 3 has other templates")
	b.Info.Algorithm = model.MEMM
	_, err = model.Merge(a, b)
	modeltest.AssertErrorContains(t, err, "MEMM")
	b.Labels = []string{"A", "C"}
	_, err = model.Merge(a, b)
	modeltest.AssertErrorContains(t, err, "model 2 has other labels")
}
