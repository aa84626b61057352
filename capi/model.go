//go:build capi

package main

// #include "handle.h"
import "C"

import (
	"bytes"
	"os"
	"runtime/cgo"
	"strings"
	"unsafe"

	"example.com/crfkit/capi/internal/bridge"
	"example.com/crfkit/internal/tag"
)

// newModel returns the C object for an engine.
func newModel(engine *tag.Engine) *C.crfkit_model {
	m, tags := engine.Model, engine.Tags
	return allocate(C.crfkit_model{handle: newHandle(engine), info: C.crfkit_model_info{
		label_count:      C.size_t(len(tags.Names)),
		labels:           newStrings(tags.Names),
		span_type_count:  C.size_t(len(tags.Types)),
		span_types:       newStrings(tags.Types),
		column_count:     C.size_t(m.Columns),
		reads_attributes: C.bool(m.Templates.ReadsAttributes()),
		weight_count:     C.int64_t(m.WeightCount()),
		templates:        C.CString(strings.Join(m.Templates.Lines(), "\n") + "\n"),
		format:           C.CString(m.Format.String()),
	}})
}

func newStrings(values []string) **C.char {
	array := (**C.char)(C.CBytes(make([]byte, len(values)*int(unsafe.Sizeof(uintptr(0)))))) // zeroed, as for CLEAR in entry.c
	for i, value := range values {
		unsafe.Slice(array, len(values))[i] = C.CString(value)
	}
	return array
}

func freeStrings(array **C.char, count C.size_t) {
	for _, value := range unsafe.Slice(array, count) {
		C.free(unsafe.Pointer(value))
	}
	C.free(unsafe.Pointer(array))
}

func getEngine(m *C.crfkit_model) *tag.Engine { return resolveHandle[tag.Engine](m.handle) }

//export openModel
func openModel(path, encoding *C.char, m **C.crfkit_model, out *C.crfkit_error) C.crfkit_status {
	return runGuarded(out, func() error {
		file, err := os.Open(C.GoString(path))
		if err != nil {
			return err
		}
		defer file.Close()
		engine, err := bridge.LoadModel(file.Name(), file, C.GoString(encoding))
		if err == nil {
			*m = newModel(engine)
		}
		return err
	})
}

//export loadModel
func loadModel(data unsafe.Pointer, size C.size_t, encoding *C.char, m **C.crfkit_model, out *C.crfkit_error) C.crfkit_status {
	return runGuarded(out, func() error {
		engine, err := bridge.LoadModel("model", bytes.NewReader(unsafe.Slice((*byte)(data), size)), C.GoString(encoding))
		if err == nil {
			*m = newModel(engine)
		}
		return err
	})
}

//export saveModel
func saveModel(m *C.crfkit_model, path, format *C.char, out *C.crfkit_error) C.crfkit_status {
	return runGuarded(out, func() error { return bridge.SaveModel(C.GoString(path), getEngine(m).Model, C.GoString(format)) })
}

//export serializeModel
func serializeModel(m *C.crfkit_model, format *C.char, output *C.crfkit_buffer, out *C.crfkit_error) C.crfkit_status {
	return runGuarded(out, func() error {
		var data bytes.Buffer
		err := bridge.WriteModel(&data, getEngine(m).Model, C.GoString(format))
		if err == nil {
			*output = newBuffer(data.Bytes())
		}
		return err
	})
}

//export dumpCRFsuite
func dumpCRFsuite(data unsafe.Pointer, size C.size_t, output *C.crfkit_buffer, out *C.crfkit_error) C.crfkit_status {
	return runGuarded(out, func() error {
		dump, err := bridge.DumpCRFsuite(unsafe.Slice((*byte)(data), size))
		if err == nil {
			*output = newBuffer(dump)
		}
		return err
	})
}

//export freeModel
func freeModel(m *C.crfkit_model) {
	runGuarded(nil, func() error {
		cgo.Handle(m.handle).Delete()
		freeStrings(m.info.labels, m.info.label_count)
		freeStrings(m.info.span_types, m.info.span_type_count)
		C.free(unsafe.Pointer(m.info.templates))
		C.free(unsafe.Pointer(m.info.format))
		C.free(unsafe.Pointer(m))
		return nil
	})
}
