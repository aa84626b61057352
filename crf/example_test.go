package crf_test

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"log"

	"example.com/crfkit/crf"
)

func Example() {
	const templates = "U00:%x[-1,0]\nU01:%x[0,0]\nB"
	sentences := [][][]string{
		{{"Dr", "O"}, {"Ann", "B-PER"}, {"Lee", "I-PER"}, {"spoke", "O"}},
		{{"we", "O"}, {"met", "O"}, {"Dr", "O"}, {"Kim", "B-PER"}},
		{{"Dr", "O"}, {"Wu", "B-PER"}, {"spoke", "O"}},
	}
	model, err := crf.Train(context.Background(), templates, sentences, crf.TrainOptions{Cost: 10})
	if err != nil {
		log.Fatal(err)
	}
	labels, err := model.Tag([][]string{{"Dr"}, {"Roy"}, {"spoke"}})
	fmt.Println(labels, err)
	// Output: [O B-PER O] <nil>
}

//go:embed testdata/segmenter.txt
var segmenter []byte

func ExampleLoad() {
	model, err := crf.Load(bytes.NewReader(segmenter))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Segment("中国人民"))
	// Output: [中国 人民] <nil>
}

func ExampleResult() {
	model, err := crf.Open("../testdata/tagging/bio.txt")
	if err != nil {
		log.Fatal(err)
	}
	tagger, err := model.NewTagger(crf.Options{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := tagger.Tag([][]string{{"Ann"}, {"met"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, span := range result.Spans() {
		fmt.Println(span.Type, span.From, span.To)
	}
	fmt.Printf("%v %.2f\n", model.Labels(), result.Marginals(0))
	for labels, probability := range result.Paths(2) {
		fmt.Printf("%v %.2f\n", labels, probability)
	}
	// Output:
	// PER 0 1
	// [B-PER I-PER O] [0.66 0.23 0.11]
	// [B-PER O] 0.58
	// [I-PER O] 0.21
}

func ExampleWordList() {
	model, err := crf.Open("testdata/segmenter.txt")
	if err != nil {
		log.Fatal(err)
	}
	words, err := crf.NewWordList("中国人")
	if err != nil {
		log.Fatal(err)
	}
	tagger, err := model.NewTagger(crf.Options{Words: words})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tagger.Segment("中国人民"))
	// Output: [中国人 民] <nil>
}

func ExampleNewChain() {
	transitions := [][]float32{{0, 0, 0}, {0, -1, 1}, {0, 0, 1}}
	chain, err := crf.NewChain([]string{"O", "B-PER", "I-PER"}, transitions, nil)
	if err != nil {
		log.Fatal(err)
	}
	tagger, err := chain.NewTagger(crf.Options{Scheme: "bio"})
	if err != nil {
		log.Fatal(err)
	}
	// On its own, the encoder would put I-PER after O.
	result, err := tagger.Decode([][]float32{{5, 0, 0}, {0, 2, 3}, {1, 0, 2}}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Labels)
	// Output: [O B-PER I-PER]
}
