//go:build capi

package main

// #include "handle.h"
import "C"

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"runtime/cgo"
	"unsafe"

	"example.com/crfkit/capi/internal/bridge"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/tag"
)

func getTrainer(t *C.crfkit_trainer) *bridge.Trainer { return resolveHandle[bridge.Trainer](t.handle) }

//export createTrainer
func createTrainer(options *C.char, initial *C.crfkit_model, t **C.crfkit_trainer, out *C.crfkit_error) C.crfkit_status {
	return runGuarded(out, func() error {
		var initialModel *model.Model
		if initial != nil {
			initialModel = getEngine(initial).Model
		}
		trainer, err := bridge.NewTrainer(C.GoString(options), initialModel)
		if err == nil {
			*t = allocate(C.crfkit_trainer{handle: newHandle(trainer)})
		}
		return err
	})
}

//export addTrainingBatch
func addTrainingBatch(t *C.crfkit_trainer, b *C.crfkit_batch, out *C.crfkit_error) C.crfkit_status {
	return runGuarded(out, func() error { return getTrainer(t).AddBatch(viewBatch(b)) })
}

//export addHeldOutBatch
func addHeldOutBatch(t *C.crfkit_trainer, b *C.crfkit_batch, out *C.crfkit_error) C.crfkit_status {
	return runGuarded(out, func() error { return getTrainer(t).AddHeldOutBatch(viewBatch(b)) })
}

//export endTrainingData
func endTrainingData(t *C.crfkit_trainer, result *C.int64_t, out *C.crfkit_error) C.crfkit_status {
	return runGuarded(out, func() error {
		weightCount, err := getTrainer(t).EndData()
		*result = C.int64_t(weightCount)
		return err
	})
}

//export runPass
func runPass(t *C.crfkit_trainer, result *C.crfkit_pass, out *C.crfkit_error) C.crfkit_status {
	return runGuarded(out, func() error {
		C.free(unsafe.Pointer(t.held_out_scores))
		t.held_out_scores = nil
		pass, err := getTrainer(t).RunPass()
		if pass == nil {
			*result = C.crfkit_pass{has_ended: true}
			return err
		}
		if pass.DevScores != nil {
			scores, err := json.Marshal(pass.DevScores, jsontext.AllowInvalidUTF8(true))
			if err != nil {
				return err
			}
			t.held_out_scores = C.CString(string(scores))
		}
		p := &pass.Trainer
		*result = C.crfkit_pass{
			number: C.int64_t(p.Number), objective: C.double(p.Objective),
			token_error: C.double(p.TokenError), sentence_error: C.double(p.SentenceError),
			active_weight_count: C.int64_t(p.Active), held_out_scores: t.held_out_scores,
		}
		return nil
	})
}

//export finishTraining
func finishTraining(t *C.crfkit_trainer, result **C.crfkit_model, out *C.crfkit_error) C.crfkit_status {
	return runGuarded(out, func() error {
		m, err := getTrainer(t).Finish()
		if err == nil {
			*result = newModel(tag.NewEngine(m, 0))
		}
		return err
	})
}

//export freeTrainer
func freeTrainer(t *C.crfkit_trainer) {
	runGuarded(nil, func() error {
		getTrainer(t).Close()
		cgo.Handle(t.handle).Delete()
		C.free(unsafe.Pointer(t.held_out_scores))
		C.free(unsafe.Pointer(t))
		return nil
	})
}
