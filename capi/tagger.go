//go:build capi

package main

// #include "handle.h"
import "C"

import (
	"errors"
	"runtime"
	"runtime/cgo"
	"unsafe"

	"example.com/crfkit/capi/internal/bridge"
)

// A pinnedTagger is a tagger whose result arrays C may read until its next call.
type pinnedTagger struct {
	tagger *bridge.Tagger
	pinner runtime.Pinner
}

// Compilation fails unless the two span types have one size.
var _ [C.sizeof_crfkit_span]byte = [unsafe.Sizeof(bridge.Span{})]byte{}

// acquireTagger returns the tagger of t, and releases its previous result.
func acquireTagger(t *C.crfkit_tagger) *pinnedTagger {
	p := resolveHandle[pinnedTagger](t.handle)
	p.pinner.Unpin()
	return p
}

// pinArray returns values as a C array of T, which must have the layout of Element. It is nil if values is empty.
func pinArray[T, Element any](p *pinnedTagger, values []Element) *T {
	if len(values) == 0 {
		return nil
	}
	p.pinner.Pin(&values[0])
	return (*T)(unsafe.Pointer(&values[0]))
}

func (p *pinnedTagger) exportResult() C.crfkit_result {
	r := &p.tagger.Result
	return C.crfkit_result{
		token_count:        C.size_t(len(r.Labels)),
		labels:             pinArray[C.int32_t](p, r.Labels),
		probabilities:      pinArray[C.double](p, r.Probabilities),
		marginals:          pinArray[C.double](p, r.Marginals),
		path_counts:        pinArray[C.uint32_t](p, r.PathCounts),
		path_probabilities: pinArray[C.double](p, r.PathProbabilities),
		path_labels:        pinArray[C.int32_t](p, r.PathLabels),
		span_count:         C.size_t(len(r.Spans)),
		spans:              pinArray[C.crfkit_span](p, r.Spans),
		token_ranges:       pinArray[C.crfkit_range](p, r.TokenRanges),
	}
}

func convertRequest(r *C.crfkit_request) bridge.Request {
	if r == nil {
		return bridge.Request{}
	}
	return bridge.Request{Probabilities: bool(r.probabilities), Marginals: bool(r.marginals), Spans: bool(r.spans), PathCount: uint64(r.path_count)}
}

//export createTagger
func createTagger(m *C.crfkit_model, options *C.char, t **C.crfkit_tagger, out *C.crfkit_error) C.crfkit_status {
	return runGuarded(out, func() error {
		tagger, err := bridge.NewTagger(getEngine(m), C.GoString(options))
		if err == nil {
			*t = allocate(C.crfkit_tagger{handle: newHandle(&pinnedTagger{tagger: tagger})})
		}
		return err
	})
}

//export tagBatch
func tagBatch(t *C.crfkit_tagger, b *C.crfkit_batch, r *C.crfkit_request, result *C.crfkit_result, out *C.crfkit_error) C.crfkit_status {
	return runGuarded(out, func() error {
		p, batch := acquireTagger(t), viewBatch(b)
		var emissions []float32
		if r != nil {
			emissions = viewArray[float32](r.emissions, batch.TokenCount()*p.tagger.LabelCount())
		}
		err := p.tagger.TagBatch(batch, emissions, convertRequest(r))
		if err == nil {
			*result = p.exportResult()
		}
		return err
	})
}

//export tagText
func tagText(t *C.crfkit_tagger, text *C.char, size C.size_t, r *C.crfkit_request, result *C.crfkit_result, out *C.crfkit_error) C.crfkit_status {
	return runGuarded(out, func() error {
		if r != nil && r.emissions != nil {
			return errors.New("emissions are not supported with raw text")
		}
		p := acquireTagger(t)
		err := p.tagger.TagText(unsafe.String((*byte)(unsafe.Pointer(text)), size), convertRequest(r))
		if err == nil {
			*result = p.exportResult()
		}
		return err
	})
}

//export computeProbability
func computeProbability(t *C.crfkit_tagger, sentence C.size_t, labels *C.int32_t, count C.size_t, result *C.double, out *C.crfkit_error) C.crfkit_status {
	return runGuarded(out, func() error {
		probability, err := acquireTagger(t).tagger.ComputeProbability(int(sentence), viewArray[int32](labels, int(count)))
		*result = C.double(probability)
		return err
	})
}

//export computeLattice
func computeLattice(t *C.crfkit_tagger, sentence C.size_t, result *C.crfkit_lattice, out *C.crfkit_error) C.crfkit_status {
	return runGuarded(out, func() error {
		p := acquireTagger(t)
		tables, err := p.tagger.ComputeTables(int(sentence))
		if err != nil {
			return err
		}
		*result = C.crfkit_lattice{
			token_count:    C.size_t(len(tables.MatrixIndexes)),
			matrix_count:   C.size_t(tables.MatrixCount),
			log_partition:  C.double(tables.LogZ),
			node_scores:    pinArray[C.double](p, tables.Nodes),
			forward:        pinArray[C.double](p, tables.Forward),
			backward:       pinArray[C.double](p, tables.Backward),
			best_scores:    pinArray[C.double](p, tables.Best),
			transitions:    pinArray[C.double](p, tables.Transitions),
			matrix_indexes: pinArray[C.uint32_t](p, tables.MatrixIndexes),
		}
		return nil
	})
}

//export freeTagger
func freeTagger(t *C.crfkit_tagger) {
	runGuarded(nil, func() error {
		acquireTagger(t)
		cgo.Handle(t.handle).Delete()
		C.free(unsafe.Pointer(t))
		return nil
	})
}
