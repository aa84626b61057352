//go:build capi

// Command capi is libcrfkit, built with -buildmode=c-shared. It only converts between the types of
// crfkit.h and those of package bridge.
package main

// #cgo CFLAGS: -std=c23
// #include "handle.h"
import "C"

import (
	"errors"
	"os"
	"runtime/cgo"
	"runtime/debug"
	"syscall"
	"unsafe"

	"example.com/crfkit/capi/internal/bridge"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/dataset"
)

func main() {}

// The heap is mostly large arrays without pointers. Collecting it is cheap, and headroom in proportion to it is not.
func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(20)
	}
}

// runGuarded calls body, and converts its error or panic to a status and *out.
func runGuarded(out *C.crfkit_error, body func() error) C.crfkit_status {
	err := bridge.CatchPanic(body)
	if err == nil {
		return C.CRFKIT_OK
	}
	if out == nil {
		out = new(C.crfkit_error)
	}
	*out = C.crfkit_error{sentence: -1, token: -1}
	if located, isLocated := errors.AsType[*corpus.TokenError](err); isLocated {
		out.sentence, out.token = C.int64_t(located.Sentence), C.int64_t(located.Token)
		err = located.Err
	}
	copy(viewArray[byte](&out.message, len(out.message)-1), err.Error())

	if number, isSystemError := errors.AsType[syscall.Errno](err); isSystemError {
		out.error_number = C.int(number)
		return C.CRFKIT_ERROR_SYSTEM
	}
	if _, isMemoryError := errors.AsType[*dataset.MemoryError](err); isMemoryError {
		return C.CRFKIT_ERROR_MEMORY
	}
	if errors.Is(err, bridge.ErrInternal) {
		return C.CRFKIT_ERROR_INTERNAL
	}
	return C.CRFKIT_ERROR_INVALID
}

// viewArray returns the C array at start as a slice of T, which must have the layout of its elements. It is nil if start is.
func viewArray[T, Element any](start *Element, length int) []T {
	if start == nil {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(start)), length)
}

// allocate returns a copy of value in C memory.
func allocate[T any](value T) *T {
	pointer := (*T)(C.CBytes(make([]byte, unsafe.Sizeof(value))))
	*pointer = value
	return pointer
}

func newHandle(value any) C.uintptr_t { return C.uintptr_t(cgo.NewHandle(value)) }

func resolveHandle[T any](handle C.uintptr_t) *T { return cgo.Handle(handle).Value().(*T) }

func newBuffer(data []byte) C.crfkit_buffer {
	return C.crfkit_buffer{data: (*C.char)(C.CBytes(data)), size: C.size_t(len(data))}
}

// viewBatch returns slices over the arrays of b. Each array's length is the last entry of the one before.
func viewBatch(b *C.crfkit_batch) *bridge.Batch {
	getLast := func(starts []uint32) int {
		if len(starts) == 0 {
			return 0
		}
		return int(starts[len(starts)-1])
	}
	view := &bridge.Batch{SentenceCount: int(b.sentence_count), IsDocument: bool(b.is_document)}
	view.SentenceStarts = viewArray[uint32](b.sentence_starts, view.SentenceCount+1)
	view.TokenStarts = viewArray[uint32](b.token_starts, getLast(view.SentenceStarts)+1)
	view.CellStarts = viewArray[uint32](b.cell_starts, getLast(view.TokenStarts)+1)
	view.Text = viewArray[byte](b.text, getLast(view.CellStarts))
	view.Values = viewArray[float32](b.values, getLast(view.TokenStarts))
	view.Weights = viewArray[float32](b.weights, view.SentenceCount)
	return view
}
