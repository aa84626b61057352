package main

import (
	"io"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/modelio"
	"example.com/crfkit/internal/pipeline"
)

// convertModels writes one model, or the mean of several, in the chosen format.
func convertModels(f *flags, args []string) error {
	if err := f.validateConversion(args); err != nil {
		return err
	}
	inputs := args[:len(args)-1]
	outputFiles, err := f.resolveOutputs(args[len(args)-1], inputs...)
	if err != nil {
		return err
	}
	models := make([]*model.Model, len(inputs))
	for i, path := range inputs {
		if models[i], err = pipeline.OpenModel(path, f.options.Reader.Encoding); err != nil {
			return err
		}
		defer models[i].Close()
	}
	m := models[0]
	if len(models) > 1 {
		if m, err = model.Merge(models...); err != nil {
			return err
		}
	}
	if err := outputFiles.checkFormats(func(format model.Format) error { return modelio.CheckFormat(m, format, m.WeightCount()) }); err != nil {
		return err
	}
	return outputFiles.save(m, f.options.Trainer.Threads, io.Discard)
}
